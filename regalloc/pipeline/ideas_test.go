package pipeline

import (
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// witnesses names, for each idea, a case of the baseline that is slower without it.
var witnesses = map[string]string{
	"askForLess":         "frameless",
	"reschedule":         "eager",
	"avoidTemporary":     "temporary",
	"scanInAnotherOrder": "tuples-order",
	"spendNothing":       "tuples-tight",
	"giveUpAWave":        "stencil-wave",
	"gatherInVGPRs":      "attention-agpr-form",
	"useIdleAGPRs":       "callee-in-agprs",
	"changeSlack":        "call-tight",
	"chooseOtherAGPRs":   "tuples-full-banks",
	"reloadAtOtherTimes": "tuples-reloads",
	"reloadArguments":    "arguments-crowded",
	"reachForAWave":      "eager-wave",
}

// An idea costs compile time, so one that no kernel needs should go.
func TestEveryIdeaIsNeeded(t *testing.T) {
	assert.Len(t, witnesses, len(ideas))
	for i, idea := range ideas {
		t.Run(nameOf(idea), func(t *testing.T) {
			witness := witnesses[nameOf(idea)]
			at := slices.IndexFunc(baselineCases, func(c baselineCase) bool { return c.name == witness })
			if at >= 0 && baselineCases[at].needsIdea(t, i) {
				return
			}
			var others []string
			for _, c := range baselineCases {
				if c.needsIdea(t, i) {
					others = append(others, c.name)
				}
			}
			t.Errorf("its witness %q does not need it; the cases that do are %q", witness, others)
		})
	}
}

// needsIdea reports whether a case fails, or takes more cycles, without one of the ideas.
func (c baselineCase) needsIdea(t *testing.T, i int) bool {
	t.Helper()
	with, err := c.allocate(t)
	require.NoError(t, err)

	all := ideas
	defer func() { ideas = all }()
	ideas = slices.Delete(slices.Clone(all), i, i+1)
	without, err := c.allocate(t)
	return err != nil || without.Cycles > with.Cycles
}

func nameOf(idea func(*search)) string {
	name := runtime.FuncForPC(reflect.ValueOf(idea).Pointer()).Name()
	return strings.TrimPrefix(path.Ext(name), ".")
}
