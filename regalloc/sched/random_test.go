package sched_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pressure"
	"github.com/mirra-project/mirra/regalloc/sched"
)

// randomBody returns a block of about size instructions that reuses a few
// registers, writes tuples in parts, and loads and stores through pointers that
// may be equal. It has a kill flag wherever a register is overwritten next.
func randomBody(seed uint64, size int, physical bool) string {
	const pairs, scalars = 10, 8
	random := rand.New(rand.NewPCG(seed, 0))
	var body strings.Builder
	emit := func(format string, args ...any) { fmt.Fprintf(&body, "\n"+format, args...) }
	pick := func(physicalName, virtualName string, args ...any) string {
		if physical {
			return fmt.Sprintf(physicalName, args...)
		}
		return fmt.Sprintf(virtualName, args...)
	}
	pairNumber := func(n int) string { return pick("$vgpr%[2]d_vgpr%[3]d", "%%p%[1]d", n, 2*n, 2*n+1) }
	half := func(n, sub int) string { return pick("$vgpr%[3]d", "%%p%[1]d.sub%[2]d", n, sub, 2*n+sub) }
	scalarNumber := func(n int) string { return pick("$sgpr%d", "%%s%d", n) }
	pair := func() string { return pairNumber(random.IntN(pairs)) }
	vector := func() string { return half(random.IntN(pairs), random.IntN(2)) }
	scalar := func() string { return scalarNumber(random.IntN(scalars)) }
	class := func(name string) string { return pick("%.0s", ":%s", name) }

	for n := range pairs {
		emit("%s%s = V_MOV_B64_PSEUDO %d, implicit $exec", pairNumber(n), class("vreg_64_align2"), n)
	}
	for n := range scalars {
		emit("%s%s = S_MOV_B32 %d", scalarNumber(n), class("sreg_32"), n)
	}
	for i := range size {
		switch random.IntN(18) {
		case 0, 1:
			emit("%s = GLOBAL_LOAD_DWORD %s, 0, 0, implicit $exec :: (load (s32), addrspace 1)", vector(), pair())
		case 2:
			emit("GLOBAL_STORE_DWORD %s, %s, 0, 0, implicit $exec :: (store (s32), addrspace 1)", pair(), vector())
		case 3:
			emit("%s = DS_READ_B32_gfx9 %s, 0, 0, implicit $exec :: (load (s32), addrspace 3)", vector(), vector())
		case 4:
			emit("DS_WRITE_B32_gfx9 %s, %s, 0, 0, implicit $exec :: (store (s32), addrspace 3)", vector(), vector())
		case 5:
			emit("%s = FLAT_LOAD_DWORD %s, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32))", vector(), pair())
		case 6:
			emit("%s", [...]string{"S_BARRIER", "S_BARRIER", "S_WAITCNT 0"}[random.IntN(3)])
		case 7:
			emit("S_CMP_EQ_U32 %s, %d, implicit-def $scc", scalar(), i)
			emit("%s = S_CSELECT_B32 %s, 1, implicit $scc", scalar(), scalar())
			emit("%s = S_CSELECT_B32 %s, 2, implicit killed $scc", scalar(), scalar())
		case 8:
			emit("%s = S_ADD_U32 %s, %d, implicit-def $scc", scalar(), scalar(), i)
			emit("%s = S_ADDC_U32 %s, 0, implicit-def dead $scc, implicit killed $scc", scalar(), scalar())
		case 9:
			emit("%s = S_XOR_B32 %s, %s, implicit-def dead $scc", scalar(), scalar(), scalar())
		case 10:
			emit("V_CMP_EQ_U32_e32 %s, %s, implicit-def $vcc, implicit $exec", scalar(), vector())
			emit("%s = V_CNDMASK_B32_e32 0, %s, implicit killed $vcc, implicit $exec", vector(), vector())
		case 11:
			emit("%s = V_ADD_CO_U32_e32 %s, %s, implicit-def dead $vcc, implicit $exec", vector(), scalar(), vector())
		case 12, 13:
			n := random.IntN(pairs)
			emit("%s%s = V_MOV_B32_e32 %d, implicit $exec", pick("", "undef "), half(n, 1), i)
			emit("%s = V_MOV_B32_e32 %s, implicit $exec", half(n, 0), scalar())
		case 14:
			s := scalar()
			emit("%s = V_MOV_B32_e32 killed %s, implicit $exec", vector(), s)
			emit("%s = S_MOV_B32 %d", s, i)
		default:
			emit("%s = V_ADD_U32_e32 %s, %s, implicit $exec", vector(), vector(), vector())
		}
	}
	emit("S_ENDPGM 0, implicit %s, implicit %s, implicit %s", pair(), pair(), scalar())
	return body.String()
}

// interpret runs a block and returns all that can be seen of it: memory at each
// barrier and at the end, and the last instruction's operands. A result is a hash
// of the line and its inputs. Each memory has two cells, so most pointers alias.
func interpret(f *mir.Func) (seen []uint64) {
	type lane struct {
		virtual bool
		reg, n  int
	}
	hash := func(parts ...any) uint64 {
		h := fnv.New64()
		_, _ = fmt.Fprint(h, parts...)
		return h.Sum64()
	}
	registers := map[lane]uint64{}
	var memory [4]uint64 // global, then local
	each := func(in *mir.Instr, defs bool, visit func(lane)) {
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.IsReg() || o.Is(mir.Def) != defs {
				continue
			}
			offset, width := f.Lanes(o)
			if defs && o.Is(mir.Undef) {
				delete(registers, lane{true, int(o.VReg()), 1 - offset})
			}
			for n := offset; n < offset+width; n++ {
				if o.Kind == mir.Virtual {
					visit(lane{true, int(o.VReg()), n})
				} else {
					visit(lane{false, int(o.Phys.Base) + n, 0})
				}
			}
		}
	}
	for _, in := range f.Blocks[0].Instrs {
		value := uint64(in.Line)
		each(in, false, func(l lane) { value = hash(value, registers[l]) })
		cell := value >> 20 % 2
		if in.Op.Is(isa.DS) || strings.HasPrefix(in.Op.Name, "FLAT") && value>>30%2 == 0 {
			cell += 2
		}
		switch {
		case in.Op.Is(isa.SideEffects | isa.Terminator):
			seen = append(seen, hash(value, memory))
			memory[0], memory[2] = hash(memory[0], 1), hash(memory[2], 1) // other waves run
		case in.Op.Is(isa.Load):
			value = hash(value, memory[cell])
		case in.Op.Is(isa.Store):
			memory[cell] = value
		}
		each(in, true, func(l lane) { registers[l] = hash(value, l) })
	}
	return seen
}

// eachSchedule runs both passes in every mode on one random block.
func eachSchedule(t *testing.T, seed uint64, visit func(in *mir.Module, out *mir.Func, report sched.Report)) {
	tight := budget.Options{Max: map[isa.Bank]int{isa.VGPR: 12, isa.SGPR: 6}}
	for _, physical := range []bool{false, true} {
		m := parseModule(t, document("f", randomBody(seed, 20+int(seed%5)*25, physical)))
		f := m.Funcs[0]
		for _, d := range directions {
			for i, opt := range []sched.Options{{Trackers: new(true)}, {OnlyWhereNeeded: true, Budget: tight}} {
				p := sched.PreRA
				if opt.PreRA, opt.PostRA = d, d; physical && i == 1 {
					p = sched.PostRA
				}
				out, report, err := p(f, opt)
				require.NoError(t, err)
				m.Funcs[0] = f
				visit(m, out, report)
			}
		}
	}
}

func TestRandomBlocksKeepTheirMeaningAndPeak(t *testing.T) {
	changed, total := 0, 0
	for seed := range uint64(60) {
		eachSchedule(t, seed, func(m *mir.Module, out *mir.Func, report sched.Report) {
			f := m.Funcs[0]
			require.Equal(t, interpret(f), interpret(out), "seed %d: %v", seed, report)
			require.Equal(t, f.NumInstrs(), out.NumInstrs())
			if total++; report.Changed {
				changed++
			}
			if region := report.Regions[0]; report.PostRA {
				require.LessOrEqual(t, region.CyclesAfter, region.CyclesBefore)
				return
			}
			for _, opt := range []pressure.Options{{}, {Upward: true}, {NoPhysical: true}} {
				if !report.Trackers && !opt.Upward { // to fit the ceilings it counts as the allocator does
					continue
				}
				before, after := pressure.Measure(f, opt).Regions[0], pressure.Measure(out, opt).Regions[0]
				require.LessOrEqual(t, after.VGPRs, before.VGPRs, "seed %d", seed)
				require.LessOrEqual(t, after.SGPRs, before.SGPRs, "seed %d", seed)
				if report.Trackers && opt == (pressure.Options{}) {
					require.Equal(t, before.Figures, report.Regions[0].Before)
					require.Equal(t, after.Figures, report.Regions[0].After)
				}
			}
		})
	}
	assert.Greater(t, changed, total*3/4, "too few blocks were reordered to prove anything")
}

func TestVerifierRejectsEachSwapThatChangesTheResult(t *testing.T) {
	rejected := 0
	for seed := range uint64(6) {
		f := parse(t, randomBody(seed, 60, seed%2 == 0))
		want := interpret(f)
		for i := range f.NumInstrs() - 2 {
			swapped := f.Clone()
			lines := swapped.Blocks[0].Instrs
			lines[i], lines[i+1] = lines[i+1], lines[i]
			if !slices.Equal(want, interpret(swapped)) {
				rejected++
				require.ErrorContains(t, sched.Verify(f, swapped), "changes what it computes", "seed %d, line %d", seed, lines[i].Line)
			}
		}
	}
	assert.Greater(t, rejected, 20)
}

func TestLLVMAcceptsRandomSchedules(t *testing.T) {
	llc := llvmtest.Tool(t, "llc-22")
	var all strings.Builder
	for seed := range uint64(15) {
		eachSchedule(t, seed, func(m *mir.Module, out *mir.Func, _ sched.Report) {
			m.Funcs[0] = out
			all.WriteString(strings.Replace(m.String(), "name: f", fmt.Sprint("name: f", all.Len()), 1))
		})
	}
	cmd := exec.Command(llc, "-x", "mir", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-run-pass=none", "-verify-machineinstrs", "-filetype=null")
	cmd.Stdin = strings.NewReader(all.String())
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-3000):])
}

func benchmark(b *testing.B, p pass, physical bool) {
	for _, size := range []int{3_000, 30_000} {
		// Without its waits the block is one stretch.
		f := parse(b, strings.ReplaceAll(randomBody(1, size*3/4, physical), "S_WAITCNT 0", "S_BARRIER"))
		for _, d := range directions {
			b.Run(fmt.Sprint(size, "/", d), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, _, err := p(f, sched.Options{PreRA: d, PostRA: d})
					require.NoError(b, err)
				}
			})
		}
	}
}

func BenchmarkPreRA(b *testing.B)  { benchmark(b, sched.PreRA, false) }
func BenchmarkPostRA(b *testing.B) { benchmark(b, sched.PostRA, true) }
