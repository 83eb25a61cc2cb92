package sim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
)

// function returns MIR whose first instruction is on line 4.
func function(lines ...string) string {
	return "name: f\nbody: |\n  bb.0:\n    " + strings.Join(lines, "\n    ") + "\n"
}

func parse(t testing.TB, text string) *mir.Module {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	return m
}

func args(t testing.TB, specs ...string) []sim.Array {
	t.Helper()
	arrays, err := sim.ParseArgs(specs, 0, nil)
	require.NoError(t, err)
	return arrays
}

// storeAtThread stores a VGPR in the thread's element of the first argument.
func storeAtThread(value string) []string {
	return []string{
		"$sgpr0_sgpr1 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 0, 0",
		"$vgpr9 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec",
		"GLOBAL_STORE_DWORD_SADDR $vgpr9, " + value + ", $sgpr0_sgpr1, 0, 0, implicit $exec",
		"S_ENDPGM 0",
	}
}

func TestJSON(t *testing.T) {
	code := storeAtThread("$vgpr0")
	code[len(code)-1] = "S_ENDPGM 0, implicit $vgpr9"
	launch := sim.Launch{Threads: [3]int{3}, Groups: [3]int{2},
		Args: args(t, "i32[4]:-1", "f16[3]:0.1,nan,-inf", "i32:5")}
	results, err := sim.Run(t.Context(), parse(t, function(code...)), launch)
	require.NoError(t, err)
	text, err := json.Marshal(results[0])
	require.NoError(t, err)
	assert.JSONEq(t, `{"name": "f", "buffers": [[0, 1, 2, -1], [0.0999755859375, "NaN", "-Inf"]],
		"results": [[0, 4, 8, 0, 4, 8]], "instructions": 8}`, string(text))
}

func TestParseArgs(t *testing.T) {
	read := func(name string) (string, error) { return "\uFEFF1, 2\r\n" + name + "\n", nil }
	for spec, want := range map[string]string{
		"i8:-1": "i8[1] -1", "u8:-1": "u8[1] 255", "u32:0x10": "u32[1] 16", "i32:010": "i32[1] 10",
		"f32[3]:iota": "f32[3] 0 1 2", "bf16[2]:1.5": "bf16[2] 1.5 1.5", "i64[3]:@3": "i64[3] 1 2 3",
		"f64[0]:0": "f64[0]",
	} {
		got, err := sim.ParseArgs([]string{spec}, 0, read)
		require.NoError(t, err)
		assert.Equal(t, want, got[0].String())
	}
	for spec, want := range map[string]string{
		"5": "expected TYPE:NUMBER", "i32:": "expected TYPE:NUMBER", "f8:1": `the type "f8" is not`,
		"b32:1":  `"b32" is not`,
		"i8:256": `"256" is not a number that fits i8`, "i32:0.5": "not a number", "i32[3]:1,2": "one number or 3",
		"u8[99999999999999999999]:0": "limit of 256 MiB",
	} {
		_, err := sim.ParseArgs([]string{spec}, 0, read)
		require.ErrorContains(t, err, want)
	}
	random := args(t, "u32[4]:random", "u32[4]:random")
	assert.NotEqual(t, random[0], random[1])
	assert.Equal(t, random[0], args(t, "u32[4]:random")[0])
}

func TestFaultsHavePositions(t *testing.T) {
	fourVGPRs := func(*mir.Func) ([isa.NumBanks]int, error) { return [isa.NumBanks]int{8, 4, 0}, nil }
	for _, c := range []struct {
		want   string
		launch sim.Launch
		code   []string
	}{
		{"6:5: error: stray address: thread 4 writes 4 bytes at byte 16 of argument 0, which has 16 bytes",
			sim.Launch{Args: args(t, "i32[4]:0")}, storeAtThread("$vgpr0")},
		{"5:5: error: stray address: thread 0 reads 4 bytes at address 0x0 of memory", sim.Launch{}, []string{
			"$vgpr0_vgpr1 = V_MOV_B64_PSEUDO 0, implicit $exec",
			"$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec"}},
		{"4:5: error: v300 is past the 256 VGPRs", sim.Launch{}, []string{"$vgpr300 = COPY $vgpr0"}},
		{"4:5: error: v[3:4] is past the 4 VGPRs", sim.Launch{Ceilings: fourVGPRs},
			[]string{"$vgpr3_vgpr4 = COPY $vgpr0_vgpr1"}},
		{"5:5: error: the index 4 leads past", sim.Launch{Ceilings: fourVGPRs}, []string{
			"$m0 = S_MOV_B32 4", "$vgpr0 = V_MOVRELS_B32_e32 $vgpr0, implicit $m0, implicit $exec"}},
		{"4:5: error: mirra cannot run DS_GWS_SEMA_V", sim.Launch{},
			[]string{"DS_GWS_SEMA_V 0, implicit $m0, implicit $exec"}},
		{"4:5: error: mirra cannot run inline assembly", sim.Launch{}, []string{`INLINEASM &"; first\0A s_nop 0", 1`}},
		{"4:5: error: a vector register cannot be copied", sim.Launch{}, []string{"$sgpr0 = COPY $vgpr0"}},
		{"4:5: error: the instruction needs dword 1", sim.Launch{}, []string{"$vgpr0_vgpr1 = COPY $vgpr2"}},
		{"4:5: error: still running after the limit of 1000 steps", sim.Launch{MaxSteps: 1000},
			[]string{"S_BRANCH %bb.0"}},
		{"4:5: error: the function returns to", sim.Launch{}, []string{"S_SETPC_B64_return $sgpr2_sgpr3"}},
		{"4:5: error: the wave traps", sim.Launch{}, []string{"S_TRAP 2"}},
		{"5:5: error: calls nest deeper than the limit of 1000", sim.Launch{}, []string{
			"$sgpr0_sgpr1 = SI_PC_ADD_REL_OFFSET &f, &f, implicit-def $scc",
			"$sgpr30_sgpr31 = SI_CALL $sgpr0_sgpr1, 0, csr_amdgpu"}},
		{`there is no function "g"`, sim.Launch{Function: "g"}, []string{"S_ENDPGM 0"}},
		{"from 1 to 1024 threads", sim.Launch{Threads: [3]int{64, 32}}, []string{"S_ENDPGM 0"}},
	} {
		_, err := sim.Run(t.Context(), parse(t, function(c.code...)), c.launch)
		require.ErrorContains(t, err, c.want)
	}
}

func TestARunCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := sim.Run(ctx, parse(t, function("S_BRANCH %bb.0")), sim.Launch{})
	require.ErrorIs(t, err, context.Canceled)
}

// Operands that fit no real instruction must give a result or a positioned error.
func TestNoOpcodePanics(t *testing.T) {
	table, err := os.ReadFile("../../isa/tables/opcodes.tsv")
	require.NoError(t, err)
	rows := strings.Split(string(table), "\n")
	for first, cpu := range []string{"gfx90a", "gfx1100"} {
		target, _ := isa.Lookup(cpu)
		for i := first; i < len(rows); i += 2 {
			name, _, _ := strings.Cut(rows[i], "\t")
			if target.Opcode(name) == nil || target.Opcode(name).Is(isa.Image) {
				continue
			}
			text := function(withOddOperands(target.Opcode(name), i))
			m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: cpu})
			if err != nil {
				continue
			}
			require.NotPanics(t, func() {
				_,
					err = sim.Run(t.Context(), m, sim.Launch{Threads: [3]int{2}, MaxSteps: 2000})
			}, text)
			if err != nil {
				require.ErrorContains(t, err, "f.mir:4:5: error: ")
			}
		}
	}
}

// withOddOperands gives most operands a register of about the right kind, and some anything at all.
func withOddOperands(op *isa.Opcode, seed int) string {
	odd := []string{"$vgpr1", "$sgpr2", "-1", "$vgpr2_vgpr3", "%bb.0", "$scc", "$noreg", "999999999999", "$vgpr1_hi16"}
	var operands []string
	for i, info := range op.Operands {
		text := fmt.Sprint(seed % 3)
		if info.Class != nil && info.Class.Banks != 0 {
			bank := info.Class.Banks.First()
			text = isa.Reg{Base: bank.Unit(0), Width: uint8(info.Class.Width)}.MIR()
		}
		if (seed+i)%5 == 0 {
			text = odd[(seed/5+i)%len(odd)]
		}
		operands = append(operands, text)
	}
	if op.Defs == 0 || op.Defs > len(operands) {
		return op.Name + " " + strings.Join(operands, ", ")
	}
	return strings.Join(operands[:op.Defs], ", ") + " = " + op.Name + " " + strings.Join(operands[op.Defs:], ", ")
}
