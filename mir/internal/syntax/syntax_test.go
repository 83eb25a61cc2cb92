package syntax_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// parts spells a plan as "results = opcode: operands + trailers :: memory".
func parts(p *syntax.Parser, plan *syntax.Plan, line string) string {
	join := func(ranges []syntax.Range) string {
		var texts []string
		for _, r := range ranges {
			texts = append(texts, line[p.Tokens[r.First].Lo:p.Tokens[r.Last].Hi])
		}
		return "[" + strings.Join(texts, "|") + "]"
	}
	text := join(plan.Operands[:plan.Results]) + p.Tokens[plan.Opcode].In(line) + join(plan.Operands[plan.Results:]) + join(plan.Trailers)
	if plan.Memory >= 0 {
		text += p.Tokens[plan.Memory].In(line)
	}
	if plan.IsBundle {
		text += "{"
	}
	return text
}

func TestLinesFallIntoParts(t *testing.T) {
	for line, want := range map[string]string{
		"SI_RETURN": "[]SI_RETURN[][]",
		"%1:vgpr_32, dead %2 = nsz nofpexcept OP -1, killed %0.sub1 ; why": "[%1:vgpr_32|dead %2]OP[-1|killed %0.sub1][]",
		"OP target-flags(amdgpu-rel32-lo) @f + 4, %bb.2.exit, %stack.0":    "[]OP[target-flags(amdgpu-rel32-lo) @f + 4|%bb.2.exit|%stack.0][]",
		`OP &"a; b, \22c", 1 /* sideeffect */, i64 7, float 1.0e+00`:       `[]OP[&"a; b, \22c"|1|i64 7|float 1.0e+00][]`,
		"OP $noreg, !4, !DIExpression(DW_OP_plus, 2), debug-location !6":   "[]OP[$noreg|!4|!DIExpression(DW_OP_plus, 2)][debug-location !6]",
		"OP %0 :: (load (s32)), (store (s32)) ; (a comment)":               "[]OP[%0][]:: (load (s32)), (store (s32))",
		"BUNDLE implicit-def $vgpr0 {":                                     "[]BUNDLE[implicit-def $vgpr0][]{",
	} {
		for _, p := range []*syntax.Parser{{}, {NoCache: true}} {
			plan, err := p.Parse(line)
			require.Nil(t, err, line)
			assert.Equal(t, want, parts(p, plan, line))
		}
	}
}

func TestARegisterIsOneToken(t *testing.T) {
	const line = "OP implicit-def undef %acc.sub0_sub1:vreg_128(s128)(tied-def 3)"
	var p syntax.Parser
	_, err := p.Parse(line)
	require.Nil(t, err)
	require.Len(t, p.Tokens, 2)
	r := p.Tokens[1]
	assert.Equal(t, []string{"%acc", "sub0_sub1", "vreg_128"}, []string{r.Name.In(line), r.Sub.In(line), r.Class.In(line)})
	assert.Equal(t, syntax.Implicit|syntax.Def|syntax.Undef, r.Flags)
	assert.EqualValues(t, 3+1, r.Tie)
}

func TestLinesOfOneShapeShareAPlan(t *testing.T) {
	var p syntax.Parser
	plan := func(line string) *syntax.Plan {
		plan, err := p.Parse(line)
		require.Nil(t, err)
		return plan
	}
	assert.Same(t, plan("%0 = A %1, 2"), plan("dead $vgpr7 = OTHER killed %x.sub1, -40"))
	assert.Same(t, plan("%0 = A %1, 2"), plan("%0 = A 2, %1"))
	assert.NotSame(t, plan("%0 = A %1, 2"), plan("%0 = A %1, @f"))
}

func TestErrorsPointAtTheFault(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"%0 ", "OP %1", "expected '=' or ','"},
		{"%0, ", "1 = OP", "expected a result register"},
		{"OP @f + ", "%1", "expected an operand"},
		{"%0 = ", "", "expected an opcode"},
		{"OP %0 ", "%1", "expected ',' or the end of the line"},
		{"OP %0,", ", %1", "expected an operand"},
		{"OP %0, ", "/* open", "a stray character"},
		{"OP killed ", "7", "expected a register after the register flags"},
		{"OP ", "%0.", "malformed register"},
		{"OP ", `&"open`, "unclosed bracket or quote"},
		{"OP 1, ", "§", `'§'`},
		{"OP 0" + strings.Repeat(",0", syntax.MaxTokens/2-1), ",0", "at most 20000 tokens"},
	} {
		_, bad := new(syntax.Parser).Parse(c.before + c.after)
		require.NotNil(t, bad, c.want)
		assert.Contains(t, bad.Text, c.want)
		assert.Equal(t, len(c.before), bad.Offset, c.want)
	}
}
