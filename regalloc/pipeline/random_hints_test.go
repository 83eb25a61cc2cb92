package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

const nowhere = 5000 // no target has this register

// plant makes c's hints strict, at the registers that an allocation without
// them chose. It keeps those that the checker proves that allocation to satisfy.
func plant(t *testing.T, c *randmir.Case, opt pipeline.Options) (planted []int) {
	for _, h := range c.Hints {
		h.Register = nowhere
	}
	known := allocateCase(t, c, opt)
	require.NoError(t, known.err)
	for i, v := range known.Hints {
		h := c.Hints[i]
		if v.Assigned.Width == 0 || v.Assigned.Base.IsVCC() {
			continue
		}
		if h.Register, h.Strict = v.Assigned.Base.Index(), true; checkText(t, c, known.output) == nil {
			planted = append(planted, i)
		} else {
			h.Register, h.Strict = nowhere, false
		}
	}
	c.Max = nil // under tiny ceilings, fitting the other values in is a hard puzzle

	// The checker looks only at instructions that are not moves. Between two of them
	// it lets a value that nothing reads borrow another hint's register; mirra does not.
	for i, v := range allocateCase(t, c, pipeline.Options{}).Hints {
		if v.Status == trace.Refused && strings.Contains(v.Reason, "is held by") && strings.Contains(v.Reason, "is live on line") {
			c.Hints[i].Register, c.Hints[i].Strict = nowhere, false
			planted = slices.DeleteFunc(planted, func(k int) bool { return k == i })
		}
	}
	return planted
}

func TestPlantedHintsAreAllPlaced(t *testing.T) {
	total := 0
	eachSeed(t, 150, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: true})
		planted := plant(t, c, optionsFor(seed, 2))
		r := allocateCase(t, c, pipeline.Options{})
		require.NoError(t, r.err)
		for _, i := range planted {
			assert.Equal(t, trace.Placed, r.Hints[i].Status)
			assert.Equal(t, c.Hints[i].Bank.Unit(c.Hints[i].Register), r.Hints[i].Assigned.Base)
		}
		require.NoError(t, checkText(t, c, r.output))
		total += len(planted)
	}, 2081)
	t.Logf("planted %d hints", total)
	assert.Positive(t, total)
}

// With room to spare, hints that could all hold as strict ones hold as advice too.
func TestAdviceThatCanHoldDoes(t *testing.T) {
	eachSeed(t, 150, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: true})
		planted := plant(t, c, optionsFor(seed, 2))
		strict := allocateCase(t, c, pipeline.Options{})
		require.NoError(t, strict.err)
		for _, h := range c.Hints {
			h.Strict = false
		}
		advised := allocateCase(t, c, pipeline.Options{})
		require.NoError(t, advised.err)
		for _, i := range planted {
			if strict.Spills() == 0 {
				assert.Equal(t, trace.Placed, advised.Hints[i].Status, advised.Hints[i].Reason)
			}
		}
	})
}

func TestAdviceNeverCausesASpill(t *testing.T) {
	eachSeed(t, 260, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: true})
		advised := allocateCase(t, c, pipeline.Options{Explain: true})
		require.NoError(t, advised.err)
		for _, v := range advised.Hints {
			if v.Status == trace.Placed {
				assert.Equal(t, v.Bank.Unit(v.Register), v.Assigned.Base)
			} else {
				assert.NotEmpty(t, v.Reason)
			}
		}
		if advised.Unhinted != nil && advised.Unhinted.Spills() == 0 {
			assert.Zero(t, advised.Spills(), "spills")
		}
	}, 1437, 2204)
}

// Arbitrary strict hints hold, which the checker sees to, or are refused with a
// cause; and the register offered instead is accepted.
func TestStrictHintsHoldOrFail(t *testing.T) {
	eachSeed(t, 150, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: true})
		c.Max = nil
		for _, h := range c.Hints {
			h.Strict = true
		}
		opt := pipeline.Options{}
		for range len(c.Hints) + 1 {
			r := allocateCase(t, c, opt)
			i := slices.IndexFunc(r.Hints, func(v trace.Verdict) bool { return v.Status == trace.Refused })
			if i < 0 {
				require.NoError(t, r.err)
				return
			}
			require.ErrorContains(t, r.err, fmt.Sprintf("f.mir:%d:5: error: strict hint to %s cannot hold", r.Hints[i].Instr.Line, r.Hints[i].Spell()))
			if nearest := r.Hints[i].Nearest; nearest.Width > 0 {
				c.Hints[i].Register = nearest.Base.Index()
			} else {
				c.Hints[i].Register, c.Hints[i].Strict = nowhere, false
			}
		}
		require.Fail(t, "following the offers did not end")
	})
}

func TestPatchRulesGiveRightValues(t *testing.T) {
	eachSeed(t, 200, func(t *testing.T, seed uint64) {
		c, opt := randmir.New(seed, randmir.Options{Hints: true}), pipeline.Options{}
		opt.Budget.PatchRules, c.Max = true, nil
		require.NoError(t, allocateCase(t, c, opt).err)
	})
}

func TestCollidingHintsAreNamed(t *testing.T) {
	eachSeed(t, 200, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: true, Collide: true})
		c.Max = nil
		var rivals []int
		for i, h := range c.Hints {
			if h.Rival {
				h.Register, h.Strict, rivals = 40, true, append(rivals, i)
			}
		}
		first := c.Hints[rivals[0]]
		r := allocateCase(t, c, pipeline.Options{})
		held, refused := r.Hints[rivals[0]], r.Hints[rivals[1]]
		require.Equal(t, []trace.Status{trace.Placed, trace.Refused}, []trace.Status{held.Status, refused.Status})
		assert.Equal(t, held.Instr.Line, refused.Blocker.Line)
		require.ErrorContains(t, r.err, fmt.Sprintf("f.mir:%d:5: error: strict hint to %s cannot hold", refused.Instr.Line, first.Bank.Spell(40, first.Width)))
		assert.ErrorContains(t, r.err, fmt.Sprintf("is held by %s, which the strict hint on line %d", held.Instr.OperandText(0), held.Instr.Line))
	})
}
