package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/asm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// figures describe the final code of one function. Spills and moves are in
// dwords, each times loopWeight for every loop around it.
type figures struct {
	occupancy, vectorRegisters  int
	spills, moves, bankSwitches int
}

const loopWeight = 8

// An assembly is what llc printed for one file.
type assembly struct{ *asm.File }

func newAssembly(text string, target *isa.Target) *assembly { return &assembly{asm.Read(text, target)} }

// figures measures a function whose input had the accesses in own.
func (a *assembly) figures(name string, own accesses) (f figures, err error) {
	fn := a.Funcs[name]
	registers, ok := fn.Field("TotalNumVgprs")
	if !ok { // a target without AGPRs
		if registers, ok = fn.Field("NumVgprs"); !ok {
			return f, fmt.Errorf("the assembly has no register counts for %s", name)
		}
	}
	f = countCode(fn.Code, own)
	if f.vectorRegisters, err = a.Evaluate(registers); err != nil {
		return f, err
	}
	if waves, isKernel := fn.Field("Occupancy"); isKernel {
		f.occupancy, err = a.Evaluate(waves)
	} else {
		f.occupancy = asm.VectorWaves(a.Target, f.vectorRegisters)
	}
	return f, err
}

// accesses are what spill code is made of. Any that the assembly has beyond
// those of its input are spills and reloads.
type accesses struct {
	memory int // dwords of scratch and buffer accesses
	lanes  int // v_readlane and v_writelane
}

var (
	memoryOpcode = regexp.MustCompile(`^(?:BUFFER|SCRATCH)_(?:LOAD|STORE)_(?:DWORDX(\d))?`)
	memoryAccess = regexp.MustCompile(`^(?:buffer|scratch)_(?:load|store)(?:\w*dwordx(\d)|\w*_b(64|96|128))?`)
	moveMnemonic = regexp.MustCompile(`^(?:v_mov_b16|(?:[sv]|v_dual)_mov_b32|v_accvgpr_(?:read|write|mov)_b32|` +
		`([sv]_mov_b64|v_pk_mov_b32|v_swap_b16|v_swap_b32))(?:_e32|_e64)?$`)
	registerName = regexp.MustCompile(`^(?:[vsa][\d\[]|vcc|exec|m0|ttmp)`)
	loopDepth    = regexp.MustCompile(`Depth=(\d+)`)
	spillComment = regexp.MustCompile(`(\d+)-byte Folded (?:Spill|Reload)`)
	inlineRemark = regexp.MustCompile(`/\*.*?\*/`)
)

func ownAccesses(f *mir.Func) (own accesses) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if m := memoryOpcode.FindStringSubmatch(in.Op.Name); m != nil {
				own.memory += max(number(m[1]), 1)
			} else if in.Op.Name == "V_READLANE_B32" || in.Op.Name == "V_WRITELANE_B32" {
				own.lanes++
			}
		}
	}
	return own
}

// number reads digits that a pattern matched; none are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// A tally counts dwords, plainly and by their loops.
type tally struct{ dwords, weighted int }

func (t *tally) add(dwords, weight int) {
	t.dwords += dwords
	t.weighted += dwords * weight
}

// share returns the weight of so many of t's dwords, at their mean.
func (t tally) share(dwords int) int {
	return max(dwords, 0) * t.weighted / max(t.dwords, 1)
}

func countCode(code string, own accesses) (f figures) {
	var memory, commented, lanes tally
	weight := 1
	for line := range strings.SplitSeq(code, "\n") {
		text, comment, _ := strings.Cut(line, ";")
		weight = weightAfter(text, comment, weight)
		if m := spillComment.FindStringSubmatch(comment); m != nil {
			commented.add((number(m[1])+3)/4, weight)
		}
		if strings.Contains(text, "/*") {
			text = inlineRemark.ReplaceAllString(text, "")
		}
		for instr := range strings.SplitSeq(text, "::") { // the halves of a dual issue
			mnemonic, operands, _ := strings.Cut(strings.TrimSpace(instr), " ")
			switch m := memoryAccess.FindStringSubmatch(mnemonic); {
			case m != nil:
				memory.add(max(number(m[1]), number(m[2])/32, 1), weight)
			case strings.HasPrefix(mnemonic, "v_readlane") || strings.HasPrefix(mnemonic, "v_writelane"):
				lanes.add(1, weight)
			case mnemonic == "s_set_vgpr_msb":
				f.bankSwitches++
			default:
				f.moves += movedDwords(mnemonic, operands) * weight
			}
		}
	}
	// llc comments only the first spill of a clause. The others get the mean
	// weight of the accesses without a comment.
	spilled := memory.dwords - own.memory
	uncommented := tally{memory.dwords - commented.dwords, memory.weighted - commented.weighted}
	f.spills = commented.share(min(spilled, commented.dwords)) + uncommented.share(spilled-commented.dwords) +
		lanes.share(lanes.dwords-own.lanes)
	return f
}

// movedDwords counts what an instruction copies from register to register.
func movedDwords(mnemonic, operands string) int {
	m := moveMnemonic.FindStringSubmatch(mnemonic)
	_, source, _ := strings.Cut(operands, ",")
	switch {
	case m == nil || !registerName.MatchString(strings.TrimSpace(source)):
		return 0
	case m[1] != "":
		return 2
	}
	return 1
}
