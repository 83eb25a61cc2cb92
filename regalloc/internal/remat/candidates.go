package remat

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// The operands of S_LOAD_DWORD*_IMM.
const (
	loadResult = iota
	loadBase
	loadOffset
	loadCachePolicy
)

const (
	widestLoad = 16  // dwords
	mostLoads  = 256 // that are considered, since each costs a walk over its life
)

// isInvariantLoad reports whether in is a scalar load of constant memory, at an
// offset to which that of any of its dwords can be added.
func isInvariantLoad(f *mir.Func, in *mir.Instr) bool {
	if !in.Op.Is(isa.SMEM) || in.InBundle || len(in.Ops) != loadCachePolicy+1 || !in.Reads(loadBase) {
		return false
	}
	size, isLoad := strings.CutPrefix(strings.TrimSuffix(in.Op.Name, "_ec"), "S_LOAD_DWORD")
	if !isLoad || strings.TrimLeft(size, "X0123456789") != "_IMM" {
		return false
	}
	step, limit := offsetsOf(f.Target)
	offset, ok := in.Imm(loadOffset)
	if !ok || offset < 0 || offset > limit-widestLoad*step {
		return false
	}
	memory := in.Memory()
	return strings.Contains(memory, "invariant load") && strings.HasSuffix(memory, "addrspace 4)") &&
		!strings.Contains(memory, "volatile")
}

// offsetsOf returns how far apart two dwords are in a load's offset, and its limit.
func offsetsOf(t *isa.Target) (step, limit int64) {
	const firstWithByteOffsets = 8
	if t.Generation < firstWithByteOffsets {
		return 1, 1 << 8
	}
	return 4, 1 << 20
}

// findCandidates returns the invariant loads that may be repeated above any of
// their readers: result and base have one write each, which is outside any loop and
// comes first on every path. The base must serve more dwords than it takes.
func findCandidates(f *mir.Func, g *cfg.Graph) []*mir.Instr {
	var loads []*mir.Instr
	for in := range f.Instrs {
		if isInvariantLoad(f, in) && in.Ops[loadResult].Kind == mir.Virtual && in.Ops[loadBase].Kind == mir.Virtual {
			loads = append(loads, in)
		}
	}
	if loads == nil {
		return nil
	}
	writer := soleWriters(f, g)
	loads = slices.DeleteFunc(loads, func(in *mir.Instr) bool {
		result, base := &in.Ops[loadResult], &in.Ops[loadBase]
		if writer[result.VReg()] != in || result.Sub.Width != 0 || writer[base.VReg()] == nil {
			return true
		}
		return writer[base.VReg()].Op.Is(isa.Load) // it could be dropped too, and need a reload first
	})
	loads = loads[:min(len(loads), mostLoads)]

	const baseWidth = 2
	served := map[mir.VReg]int{}
	for _, in := range loads {
		served[in.Ops[loadBase].VReg()] += f.Regs[in.Ops[loadResult].VReg()].Class.Width
	}
	return slices.DeleteFunc(loads, func(in *mir.Instr) bool { return served[in.Ops[loadBase].VReg()] <= baseWidth })
}

// soleWriters returns, for each register, its only write if that runs once and
// dominates every read. Otherwise it has nil.
func soleWriters(f *mir.Func, g *cfg.Graph) []*mir.Instr {
	writer := make([]*mir.Instr, len(f.Regs))
	block := make([]int, len(f.Regs))
	seen := make([]bool, len(f.Regs))
	dominators := g.Dominators()
	for _, index := range g.Order {
		for _, in := range f.Blocks[index].Instrs {
			for i := len(in.Ops) - 1; i >= 0; i-- { // sources before results
				o := &in.Ops[i]
				if o.Kind != mir.Virtual || !o.Is(mir.Def) && !in.Reads(i) {
					continue
				}
				reg := o.VReg()
				if o.Is(mir.Def) && !seen[reg] && g.Depth[index] == 0 {
					writer[reg] = in
					block[reg] = index
				} else if o.Is(mir.Def) || !dominators.Dominates(block[reg], index) {
					writer[reg] = nil
				}
				seen[reg] = true
			}
		}
	}
	return writer
}

// narrowed returns loads of at least some dwords of what a load brings, among a
// run of width dwords from first. The run is aligned to its width, as a tuple must be.
func narrowed(f *mir.Func, load *mir.Instr, dwords uint32, first, width int) []*mir.Instr {
	wanted := dwords >> first & (1<<width - 1)
	half := width / 2
	_, available := f.Lanes(&load.Ops[loadResult])
	switch {
	case wanted == 0:
		return nil
	case width == 1:
	case wanted>>half == 0 || wanted&(1<<half-1) == 0 || 2*bits.OnesCount32(wanted) < width || first+width > available:
		return append(narrowed(f, load, dwords, first, half), narrowed(f, load, dwords, first+half, half)...)
	}

	opcode := "S_LOAD_DWORD_IMM"
	if width > 1 {
		opcode = "S_LOAD_DWORDX" + strconv.Itoa(width) + "_IMM"
		if f.Target.XNACK || load.Ops[loadResult].Is(mir.EarlyClobber) {
			opcode += "_ec" // a load that is replayed must find its address intact
		}
	}
	whole := mir.VirtualOperand(load.Ops[loadResult].VReg(), isa.SubReg{}, mir.Def)
	result, _ := f.Part(whole, isa.SubReg{Offset: uint8(first), Width: uint8(width)})
	base := load.Ops[loadBase]
	base.Flags = 0
	step, _ := offsetsOf(f.Target)
	offset, _ := load.Imm(loadOffset)
	offset += step * int64(first)
	in := f.NewInstr(load, opcode, result, base, mir.ImmediateOperand(offset), load.Ops[loadCachePolicy])

	access := "invariant load (s" + strconv.Itoa(32*width) + "), align 4, addrspace 4)"
	if strings.Contains(load.Memory(), "dereferenceable") {
		access = "dereferenceable " + access
	}
	return []*mir.Instr{in.WithMemory("(" + access)}
}
