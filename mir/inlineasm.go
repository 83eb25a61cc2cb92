package mir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// Inline assembly has its text, a word of effects, and then groups: a flag
// and the operands that it describes. LLVM 22 writes the flags as numbers;
// later releases write words.
var (
	asmEffectWords = [...]string{"sideeffect", "alignstack", "inteldialect", "mayload", "maystore", "isconvergent", "unwind"}
	asmKindWords   = [...]string{1: "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem"}
)

const (
	asmEarlyClobber = 3
	asmClobber      = 4
	asmTied         = 1 << 31
)

// IsInlineAsm reports whether in is INLINEASM or INLINEASM_BR.
func (in *Instr) IsInlineAsm() bool { return strings.HasPrefix(in.Op.Name, "INLINEASM") }

// AsmEffects returns the effects of inline assembly: 1 for side effects, 8 for
// loads, 16 for stores, 32 if it is convergent.
func (in *Instr) AsmEffects() int64 {
	effects, _ := in.AsmFlag(1)
	return effects
}

// AsmFlag returns the number that operand i of inline assembly stands for,
// whether it is written as a number or as words.
func (in *Instr) AsmFlag(i int) (int64, bool) {
	if i >= len(in.Ops) || in.Ops[i].Kind != Other {
		return in.Imm(i)
	}
	var flag int64
	for n, word := range strings.Fields(in.OperandText(i)) {
		name, argument, _ := strings.Cut(word, ":")
		effect, kind := slices.Index(asmEffectWords[:], name), slices.Index(asmKindWords[:], name)
		group, err := strconv.ParseUint(strings.TrimPrefix(argument, "$"), 10, 15)
		class := isa.LookupClass(strings.ToLower(argument))
		switch {
		case i == 1 && name == "attdialect":
		case i == 1 && effect >= 0:
			flag |= 1 << effect
		case i > 1 && n == 0 && kind > 0 && (argument == "" || class != nil):
			flag = int64(kind) | int64(in.asmGroupSize(i))<<3
			if class != nil {
				flag |= int64(class.ID+1) << 16
			}
		case i > 1 && n > 0 && name == "tiedto" && err == nil:
			flag = flag&0xffff | asmTied | int64(group)<<16
		default:
			return 0, false
		}
	}
	return flag, true
}

// asmGroupSize counts the operands of a group whose flag is in words.
func (in *Instr) asmGroupSize(flag int) int {
	n := 1
	for flag+n+1 < len(in.Ops) && in.Ops[flag+n].IsReg() && in.Ops[flag+n+1].IsReg() && !in.Ops[flag+n+1].Is(Implicit) {
		n++
	}
	return n
}

// asmGroups calls visit with the index and value of each flag. It returns the
// index of a malformed flag, or -1.
func (in *Instr) asmGroups(visit func(at int, flag int64)) (bad int) {
	if _, ok := in.AsmFlag(1); !ok {
		return min(1, len(in.Ops)-1)
	}
	for at := 2; at < len(in.Ops) && !in.Ops[at].IsReg() && !strings.HasPrefix(in.OperandText(at), "!"); {
		flag, ok := in.AsmFlag(at)
		size := int(flag & 0xffff >> 3)
		if !ok || at+size >= len(in.Ops) {
			return at
		}
		visit(at, flag)
		at += 1 + size
	}
	return -1
}

// constrainAsm copies ties and early-clobbers from the flags to the operands.
func (p *instrParser) constrainAsm(in *Instr) error {
	if len(in.Ops) < 2 {
		return p.errorf(len(p.text), "expected the assembly text and its flags")
	}
	var starts []int
	var loose error
	bad := in.asmGroups(func(at int, flag int64) {
		group := int(flag >> 16 & 0x7fff)
		if flag&asmTied != 0 && group >= len(starts) {
			loose = p.errorf(int(in.Ops[at].span.Lo), "this inline-asm flag ties its operand to group %d, which does not come before it", group)
			return
		}
		starts = append(starts, at+1)
		for i := range int(flag & 0xffff >> 3) {
			o := &in.Ops[at+1+i]
			if kind := flag & 7; (kind == asmEarlyClobber || kind == asmClobber) && o.Is(Def) {
				o.Flags |= EarlyClobber
			}
			if flag&asmTied != 0 && o.IsReg() {
				o.tie, o.Flags = uint16(starts[group]+i+1), o.Flags|printTie
			}
		}
	})
	if bad >= 0 {
		text := in.OperandText(bad)
		word, _, _ := strings.Cut(text, ":")
		return p.errorf(int(in.Ops[bad].span.Lo), "unknown or incomplete inline-asm flag %.80q%s", text,
			diag.Suggest(word, slices.DeleteFunc(slices.Concat(asmEffectWords[:], asmKindWords[1:]), func(w string) bool { return w == word })))
	}
	return loose
}
