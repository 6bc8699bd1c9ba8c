package history

import (
	"hash/crc32"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/stored"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict/ownership"
)

func stateOf(f *model.Finding) (state stored.FindingState) {
	for _, field := range f.Fields {
		hash := uint64(crc32.ChecksumIEEE([]byte(field))) << 32
		if i := slices.IndexFunc(f.Values, func(v model.Value) bool { return v.Field == field }); i >= 0 {
			hash |= uint64(crc32.ChecksumIEEE([]byte(f.Values[i].Live))) | 1
		}
		state.FieldHashes = append(state.FieldHashes, hash)
	}
	state.Users = f.Users
	if !f.Time.IsZero() {
		state.Time = snapshot.Time(f.Time.Unix())
	}
	return state
}

// isRenewed reports whether a finding has gained a field, or its value or person has changed. earlier are the states that had its id.
func isRenewed(f check.Found, now stored.FindingState, earlier []stored.FindingState) bool {
	valueByField := map[uint64]uint32{}
	var users []string
	var at snapshot.Time
	for _, then := range earlier {
		for _, hash := range then.FieldHashes {
			valueByField[hash>>32] = uint32(hash)
		}
		users, at = append(users, then.Users...), max(at, then.Time)
	}
	for _, hash := range now.FieldHashes {
		// A record of format 1 has no hashes.
		if value, had := valueByField[hash>>32]; !had && len(valueByField) > 0 || value != 0 && uint32(hash) != 0 && value != uint32(hash) {
			return true
		}
	}
	if len(users) > 0 && slices.ContainsFunc(now.Users, func(user string) bool { return !slices.Contains(users, user) }) {
		return true
	}
	// An entry's time moves only when its manager changes something. With no field gained or lost, that is a value.
	return f.Category.IsChange() && at != 0 && now.Time > at && (len(earlier) > 1 || len(now.FieldHashes) == len(valueByField)) &&
		(f.Entry == nil || !ownership.HasBookkeeping(f.Entry))
}
