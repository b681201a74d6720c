//go:build integration

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keymill/internal/eval"
	"keymill/internal/testenv"
)

// checkScienceIE extracts from ScienceIE's test split, and wants at least so much F1 in each named row.
func checkScienceIE(t *testing.T, env []string, least map[string]float64, flags ...string) {
	t.Helper()
	test, predicted := testenv.Data(t, "scienceie/test"), filepath.Join(t.TempDir(), "predicted")
	extractRun(t, env, 0, append([]string{"extract", "--format", "brat", "--out", predicted, test}, flags...)...)
	out, _ := extractRun(t, env, 0, "eval", "--json", "--gold", test, "--pred", predicted)
	var summary eval.Summary
	if err := json.Unmarshal([]byte(out), &summary); err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, score := range summary.Scores {
		got[score.Name] = score.F1
	}
	for name, want := range least {
		if got[name] < want {
			t.Errorf("%v: F1 of %s is %.4f, want at least %v", flags, name, got[name], want)
		}
	}
}

func TestMentionRecipesOnScienceIE(t *testing.T) {
	env := []string{"KEYMILL_STORE=" + t.TempDir()}
	for _, recipe := range []string{"ntnu", "scienceie"} {
		extractRun(t, env, 0, "train", "--recipe", recipe, "--model", "fresh-"+recipe, testenv.Data(t, "scienceie/train"))
	}
	checkScienceIE(t, env, map[string]float64{"all": 0.21}, "--model", "fresh-ntnu")
	checkScienceIE(t, env, map[string]float64{"A": 0.99, "A+B": 0.55}, "--model", "fresh-ntnu", "--given", "spans")
	for _, model := range []string{"fresh-scienceie", "scienceie"} {
		checkScienceIE(t, env, map[string]float64{"A": 0.52, "A+B": 0.39, "C": 0.21, "all": 0.38}, "--model", model)
	}
	checkScienceIE(t, env, map[string]float64{"A": 0.99, "A+B": 0.65}, "--model", "scienceie", "--given", "spans")
	checkScienceIE(t, env, map[string]float64{"A+B": 0.99, "C": 0.45}, "--model", "scienceie", "--given", "mentions")
}

func TestTheModelScriptsRunOnASliver(t *testing.T) {
	for script, c := range map[string]struct {
		args []string
		// want is what each training or score prints.
		want  string
		count int
	}{
		"build-models":     {[]string{"--sliver", "words", "keyphrases-large", "scienceie", "biomedical"}, "published built@", 5},
		"mention-accuracy": {[]string{"--sliver"}, "\nA+B ", 16},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(filepath.Join(testenv.Root(t), "scripts", script), c.args...)
			cmd.Env = testenv.Environ("KEYMILL_DATA=" + testenv.Data(t, "."))
			if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), c.want) != c.count {
				t.Errorf("%v, and want %q %d times in:\n%s", err, c.want, c.count, out)
			}
		})
	}
}
