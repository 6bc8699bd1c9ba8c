package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// parsedFlag is a flag that checks its value as it is set, so that a wrong one is a usage error.
type parsedFlag struct {
	typeName, text string
	parse          func(string) error
}

func (f *parsedFlag) String() string { return f.text }
func (f *parsedFlag) Type() string   { return f.typeName }

func (f *parsedFlag) Set(text string) error {
	f.text = text
	return f.parse(text)
}

func commaList[S ~string](values []S) string { return strings.Join(asStrings(values), ", ") }

func asStrings[S ~string](values []S) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

func choose[S ~string](text string, allowed []S) (S, error) {
	if value := S(strings.ToLower(strings.TrimSpace(text))); slices.Contains(allowed, value) {
		return value, nil
	}
	return "", errors.New("it must be one of " + commaList(allowed))
}

func complete[S ~string](command *cobra.Command, flag string, values []S) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(asStrings(values), cobra.ShellCompDirectiveNoFileComp)))
}

func choiceFlag[S ~string](command *cobra.Command, into *S, name, short, usage string, allowed []S) {
	command.Flags().VarP(&parsedFlag{"string", string(*into), func(text string) (err error) {
		*into, err = choose(text, allowed)
		return err
	}}, name, short, usage+": "+commaList(allowed))
	complete(command, name, allowed)
}

// choicesFlag may be repeated, and takes commas.
func choicesFlag[S ~string](command *cobra.Command, into *[]S, name, usage string, allowed []S) {
	command.Flags().Var(&parsedFlag{typeName: "strings", parse: func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			value, err := choose(part, allowed)
			if err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}}, name, usage)
	complete(command, name, allowed)
}

// ageFlag is a duration that may also be given in days.
func ageFlag(command *cobra.Command, into *time.Duration, name, usage string) {
	command.Flags().Var(&parsedFlag{typeName: "age", parse: func(text string) (err error) {
		*into, err = words.ParseAge(text)
		return err
	}}, name, usage)
}

// shardChoice is one of count shares, from zero as an Indexed Job counts.
type shardChoice struct{ index, count int }

// share returns the contexts that the shard reads, and the Shard to record in its snapshot.
func (s *shardChoice) share(contexts []string) (share []string, shard *snapshot.Shard) {
	shard = &snapshot.Shard{Index: s.index, Count: s.count, Fleet: slices.Sorted(slices.Values(contexts))}
	for i := s.index; i < len(shard.Fleet); i += s.count {
		share = append(share, shard.Fleet[i])
	}
	return share, shard
}

func (s *shardChoice) parse(text string) error {
	index, count, _ := strings.Cut(text, "/")
	var indexErr, countErr error
	s.index, indexErr = strconv.Atoi(index)
	s.count, countErr = strconv.Atoi(count)
	if indexErr != nil || countErr != nil || s.index < 0 || s.index >= s.count {
		return fmt.Errorf("it must be INDEX/COUNT with the index from 0, such as 0/4")
	}
	return nil
}
