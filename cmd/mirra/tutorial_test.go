package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the output in docs/tutorial.md")

const (
	tutorialPage   = "../../docs/tutorial.md"
	tutorialInputs = "../../testdata/tutorial"
)

// A claim is what the prose around one command says of its result. Claims are
// checked under -update too, so new output cannot leave a lesson untrue.
type claim struct {
	status int
	shows  []string
}

func tutorialClaims() []claim {
	return []claim{
		{0, []string{`VGPRs +3 +3 `, `\n +9 .* 3 +%d:`}},
		{0, []string{`VGPRs +3 +3\n`, `Tried v0 for %b`}},
		{0, []string{`VGPRs +8 +7 +\+1`, `line +v0 +v1 .*\n.*\n +6  %a `}},
		{0, []string{`VGPRs +7 +7 `}},
		{0, []string{`0 moves`, `%pair follows to v\[42:43\]`, `%lo follows to v42`, `%addr to v43: missed`, `v43 is held by %hi`}},
		{0, []string{`0 moves, 0 spills`, `Evicted %\w+ from v\d, to make room for %pair`}},
		{0, []string{`1 store, 1 reload`, `Spilled %late:`, `%late#2`, `mem0`}},
		{0, []string{`1 store, 1 reload`, `\n +18 .*\* \$exec = S_OR_B64`, `\n +19 .*%\w+ .*' +\d+ +DS_WRITE`}},
		{1, []string{`divergence-wrong.mir:2[68]:\d+: error: `}},
		{1, []string{`wrong.mir:28:\d+: error: thread 16 stores`, `first version thread 16 stores \d+ at byte 16 of LDS on line 19`}},
		{0, []string{`VGPRs +101 +2 `, `waves +9 +16`, `fewer VGPRs would give 10 waves`}},
	}
}

func runLesson(t *testing.T, args []string) (status int, output string) {
	var text strings.Builder
	status = cli.Run(t.Context(), cli.Env{Dir: tutorialInputs, Stdout: &text, Stderr: &text}, args)
	return status, text.String()
}

func TestTutorial(t *testing.T) {
	data, err := os.ReadFile(tutorialPage)
	require.NoError(t, err)
	page, claims := strings.ReplaceAll(string(data), "\r\n", "\n"), tutorialClaims()
	block := regexp.MustCompile("(?s)```console\n\\$ mirra ([^\n]*)\n.*?```\n")
	require.Len(t, block.FindAllString(page, -1), len(claims))
	current := block.ReplaceAllStringFunc(page, func(old string) string {
		command := block.FindStringSubmatch(old)[1]
		status, output := runLesson(t, strings.Fields(command))
		assert.Equal(t, claims[0].status, status, "mirra %s\n%s", command, output)
		for _, pattern := range claims[0].shows {
			assert.Regexp(t, pattern, output, "the prose about `mirra %s` no longer holds", command)
		}
		claims = claims[1:]
		return "```console\n$ mirra " + command + "\n" + output + "```\n"
	})
	if *update {
		require.NoError(t, os.WriteFile(tutorialPage, []byte(current), 0o644))
	} else {
		assert.Equal(t, page, current, "run: go test ./cmd/mirra -run Tutorial -update")
	}

	tour := regexp.MustCompile("```sh\nmirra (.*) -o tour.html\n").FindStringSubmatch(page)
	require.NotNil(t, tour)
	status, output := runLesson(t, append(strings.Fields(tour[1]), "-o", filepath.Join(t.TempDir(), "tour.html")))
	assert.Zero(t, status, output)
}
