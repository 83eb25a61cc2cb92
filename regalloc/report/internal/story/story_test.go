package story_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report/internal/reporttest"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

func allocate(t *testing.T, text string, opt pipeline.Options) *trace.Function {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	opt.Explain, opt.Trace = true, true
	functions, err := pipeline.Allocate(m, opt)
	require.NoError(t, err)
	return functions[0]
}

func tell(f *trace.Function) *story.Story { return story.New(f, why.Spills(f)) }

func within(vgprs, agprs int) pipeline.Options {
	return pipeline.Options{Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: vgprs, isa.AGPR: agprs}}}
}

func lesson(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("../../../../testdata/tutorial", name+".mir"))
	require.NoError(t, err)
	return string(text)
}

func named(t *testing.T, s *story.Story, name string) *story.Value {
	i := slices.IndexFunc(s.Values, func(v story.Value) bool { return v.Name == name })
	require.GreaterOrEqual(t, i, 0, "no value is called %s", name)
	return &s.Values[i]
}

// meet reports whether two values would share a register at some time.
func meet(a *story.Value, atA story.Place, b *story.Value, atB story.Place) bool {
	for _, x := range a.Spans {
		for _, y := range b.Spans {
			if int(atA)+x.Lane == int(atB)+y.Lane && max(x.From, y.From) < min(x.To, y.To) {
				return true
			}
		}
	}
	return false
}

// replay checks that each sentence is true of the picture that the steps so far
// have drawn, and that the last picture is the allocation.
func replay(t *testing.T, f *trace.Function, kinds map[story.Kind]int) {
	t.Helper()
	s := tell(f)
	places := s.PlacesAfter(0)
	for _, step := range s.Steps {
		kinds[step.Kind]++
		switch step.Kind {
		case story.Tried:
			if step.Other >= 0 {
				require.GreaterOrEqual(t, places[step.Other], story.Place(0), step.Text)
				require.True(t, meet(&s.Values[step.Value], step.At, &s.Values[step.Other], places[step.Other]), step.Text)
			}
		case story.Evicted:
			require.Equal(t, step.At, places[step.Value], step.Text)
		}
		for _, m := range step.Moves {
			places[m.Value] = m.To
		}
		for i := 0; i < len(places) && step.Kind == story.Placed; i++ {
			if i != step.Value && places[i] >= 0 {
				require.False(t, meet(&s.Values[step.Value], places[step.Value], &s.Values[i], places[i]), "%s But %s is there.", step.Text, s.Values[i].Name)
			}
		}
	}
	var used [isa.NumBanks]int
	for i, at := range places {
		require.NotEqual(t, story.Waiting, at, "%s was never placed", s.Values[i].Name)
		if u := isa.Unit(at); at >= 0 && at < story.Memory && !u.IsVCC() {
			used[u.Bank()] = max(used[u.Bank()], u.Index()+s.Values[i].Width)
		}
	}
	assert.Equal(t, f.Used[isa.VGPR], used[isa.VGPR])
	assert.Equal(t, f.Used[isa.AGPR], used[isa.AGPR])
	vgprs := s.Views[0].Banks[0]
	assert.EqualValues(t, f.Peak[isa.VGPR], slices.Max(vgprs.Demand))
	assert.LessOrEqual(t, int(slices.Max(vgprs.Pressure)), vgprs.Ceiling)
}

func TestStepsAreTrueOfTheAllocation(t *testing.T) {
	kinds := map[story.Kind]int{}
	for seed := range uint64(12) {
		for _, opt := range []pipeline.Options{{}, within(20, 0), within(24, 4), within(31, 0)} {
			opt.Allocator = pipeline.Allocators[1-seed%2]
			t.Run(fmt.Sprint(seed, opt.Budget.Max), func(t *testing.T) {
				replay(t, allocate(t, reporttest.Generate(seed, 250, 6), opt), kinds)
			})
		}
	}
	for _, name := range []string{"hints", "divergence", "tour"} {
		replay(t, allocate(t, lesson(t, name), pipeline.Options{}), kinds)
	}
	for _, kind := range []story.Kind{story.Pinned, story.Missed, story.Merged, story.Spilled, story.Tried, story.Placed, story.Evicted, story.Split} {
		assert.Positive(t, kinds[kind], "no step was of the kind %q", kind)
	}
}

func TestRangesRunFromWriteToLastRead(t *testing.T) {
	s := tell(allocate(t, lesson(t, "liveness"), pipeline.Options{}))
	for name, lines := range map[string][2]int{"%a": {6, 10}, "%b": {7, 9}, "%c": {8, 9}, "%e": {10, 11}} {
		spans := named(t, s, name).Spans
		require.Len(t, spans, 1)
		got := [2]int{s.Rows[spans[0].From.Row()].Line, s.Rows[spans[0].To.Row()].Line}
		assert.Equal(t, lines, got, name)
	}
	assert.Equal(t, []int32{0, 1, 2, 3, 3, 2, 1}, s.Views[0].Banks[0].Demand)
}

func TestValuesHaveTheNamesOfTheInput(t *testing.T) {
	s := tell(allocate(t, lesson(t, "tour"), pipeline.Options{}))
	acc := named(t, s, "%acc")
	assert.True(t, acc.Fixed)
	assert.Equal(t, 0, acc.Hint)
	assert.Subset(t, acc.Aliases, []string{"%init", "%sum"})
	for _, row := range acc.Rows {
		assert.Regexp(t, `%(init|acc|sum)\b`, s.Rows[row].Text)
	}
	for _, v := range s.Values {
		assert.NotRegexp(t, `^%\d`, v.Name, "a register that a pass made is shown")
	}
	var exec, sealed []int
	for _, row := range s.Rows {
		if row.Exec {
			exec = append(exec, row.Line)
		}
		if row.Sealed != nil {
			sealed = append(sealed, row.Line)
		}
	}
	assert.Equal(t, []int{26, 33}, exec)
	assert.Equal(t, []int{27, 33}, sealed)
	assert.Equal(t, []int{1, 2}, slices.Sorted(slices.Values(s.Blocks[1].Succs)))
}

func TestSpillsAndConstantsAreSteps(t *testing.T) {
	s := tell(allocate(t, lesson(t, "spilling"), within(3, 0)))
	assert.Contains(t, s.Sentences(), "Spilled %late: stored before line 8, reloaded before line 12. "+
		"Cause: line 9 needs 4 VGPRs, and there are 3. Chosen because it can wait longest for what it costs: until line 12.")
	assert.Contains(t, s.PlacesAfter(len(s.Steps)), story.Memory)

	constant := strings.Replace(lesson(t, "spilling"), "DS_READ_B32_gfx9 %a, 0, 0,", "V_MOV_B32_e32 77,", 1)
	s = tell(allocate(t, constant, within(3, 0)))
	assert.Contains(t, strings.Join(s.Sentences(), "\n"), "Dropped the constant 77 in %late to free its register, and made it again before line 12.")
}

func TestPhysicalRegistersAndCallsAreNamed(t *testing.T) {
	s := tell(allocate(t, `---
name: k
body: |
  bb.0:
    liveins: $vgpr0, $sgpr4_sgpr5
    %a:vgpr_32 = V_ADD_U32_e32 1, $vgpr0, implicit $exec
    DS_WRITE_B32_gfx9 $vgpr0, %a, 0, 0, implicit $exec
    $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu_gfx90ainsts
    S_ENDPGM 0, implicit %a
...
`, pipeline.Options{Allocator: pipeline.Allocators[1]}))
	assert.Equal(t, story.Place(isa.VGPR.Unit(0)), named(t, s, "$vgpr0").Start)
	assert.Contains(t, s.Sentences(), "Tried v1 for %a: the call on line 8 overwrites it.")
}
