package rocdl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

func TestRewrite(t *testing.T) {
	tests := []struct {
		op, operands string
		bank         isa.Bank
		register     int64
		strict       bool
	}{
		{"rocdl.sched.vgpr %v, 42 : f32", "%v : (f32) -> f32", isa.VGPR, 42, true},
		{"rocdl.sched.sgpr %v#1, 5 soft : i32", "%v#1 : (i32) -> i32", isa.SGPR, 5, false},
		{"rocdl.sched.agpr %a-b,0x10{x = [1, 2]}:vector<4xf32>", "%a-b : (vector<4xf32>) -> vector<4xf32>", isa.AGPR, 16, true},
		{"rocdl.sched.vgpr %v, 010 : !llvm.ptr<3>", "%v : (!llvm.ptr<3>) -> !llvm.ptr<3>", isa.VGPR, 10, true},
		{"rocdl.sched.vgpr %v, // why\n 7 : !acc", "%v : (!acc) -> !acc\n", isa.VGPR, 7, true},
		{`"rocdl.sched.agpr"(%v) <{regnum = 8 : i32, soft}> : (f32) -> f32`, "%v : (f32) -> f32", isa.AGPR, 8, false},
		{`"rocdl.sched.vgpr"(%v) {regnum = 9 : i32} : (i64) -> (i64)`, "%v : (i64) -> i64", isa.VGPR, 9, true},
	}
	for _, tt := range tests {
		text, table, err := Rewrite(diag.Source{Name: "k.mlir", Text: "{\n  %0 = " + tt.op + " loc(#l)\n}"})
		require.NoError(t, err, tt.op)
		assert.Equal(t, "{\n  %0 = llvm.inline_asm \"; mirra.hint 0\", \"=v,0\" "+tt.operands+" loc(#l)\n}", text)
		require.Len(t, table, 1)
		h := table[0]
		assert.Equal(t, []any{tt.bank, tt.register, tt.strict, "k.mlir:2:8"}, []any{h.Bank, h.Register, h.Strict, h.Pos.String()}, tt.op)
	}
}

func TestOnlyOperationsAreRewritten(t *testing.T) {
	const text = `// rocdl.sched.vgpr %v, 1 : f32
llvm.func @rocdl.sched.vgpr() attributes {note = "rocdl.sched.vgpr", b = "\"rocdl.sched.vgpr %v"} {
  llvm.call @"rocdl.sched.vgpr"() : () -> ()
  rocdl.sched.barrier 0
}`
	got, table, err := Rewrite(diag.Source{Text: text})
	require.NoError(t, err)
	assert.Equal(t, text, got)
	assert.Empty(t, table)
}

func TestMalformedOperations(t *testing.T) {
	for op, want := range map[string]string{
		"rocdl.sched.vgpr 42 : f32":                            "k.mlir:1:18: error: expected a value",
		"rocdl.sched.vgpr %v 42 : f32":                         "k.mlir:1:21: error: expected ','",
		"rocdl.sched.vgpr %v, -1 : f32":                        "k.mlir:1:22: error: expected a register number",
		"rocdl.sched.vgpr %v, 1 hard : f32":                    "k.mlir:1:24: error: expected ':' and a type",
		"rocdl.sched.vgpr %v, 1 : vector<4":                    "error: expected ':' and a type",
		`"rocdl.sched.vgpr"(%v) : (f32) -> f32`:                "error: expected a regnum",
		`"rocdl.sched.vgpr"(%v) <{regnum = 1}> : (f32) -> i32`: "error: expected a result of the value's type",
	} {
		_, _, err := Rewrite(diag.Source{Name: "k.mlir", Text: op})
		assert.ErrorContains(t, err, want, op)
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add("%0 = rocdl.sched.vgpr %val, 10 soft {a = 1} : vector<2 x i32> // c\n%1 = rocdl.sched.sgpr %0#1,\n 3 : f32")
	f.Add(`%0 = "rocdl.sched.agpr"(%v) <{regnum = 8 : i32, soft}> : (f32) -> f32 @"x\"y"`)
	f.Fuzz(func(t *testing.T, input string) {
		text, table, err := Rewrite(diag.Source{Name: "k.mlir", Text: input})
		if err != nil {
			require.ErrorContains(t, err, "k.mlir:")
			return
		}
		require.Equal(t, strings.Count(input, "\n"), strings.Count(text, "\n"), "lines must stay in place")
		if len(table) == 0 {
			require.Equal(t, input, text)
		}
	})
}
