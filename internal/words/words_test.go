package words

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAShellSplitsACommandIntoItsWords(t *testing.T) {
	generator := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`;|*~#=!{,}\n\x1bé\u202e")))
	var hostile []string
	for seed := range 200 {
		hostile = append(hostile, generator.Example(seed))
	}
	printed, err := exec.CommandContext(t.Context(), "bash", "-c", Command(append([]string{"printf", `%s\0`}, hostile...)...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00"); err != nil || !slices.Equal(got, hostile) {
		t.Errorf("got %q, want %q", got, hostile)
	}
}
