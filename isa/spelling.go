package isa

import (
	"strings"
)

type namedReg struct {
	name string
	reg  Reg
}

func single(u Unit) Reg { return Reg{Base: u, Width: 1} }
func pair(u Unit) Reg   { return Reg{Base: u, Width: 2} }

// specials lists the registers that have a name instead of a number, the
// commonest first.
var specials = [...]namedReg{
	{"exec", Reg{ExecLo, 2, 0}}, {"mode", Reg{Mode, 1, 0}}, {"scc", Reg{SCC, 1, 0}},
	{"vcc", Reg{VCCLo, 2, 0}}, {"exec_lo", Reg{ExecLo, 1, 0}}, {"vcc_lo", Reg{VCCLo, 1, 0}},
	{"m0", Reg{M0, 1, 0}}, {"noreg", Reg{}}, {"exec_hi", Reg{ExecHi, 1, 0}}, {"vcc_hi", Reg{VCCHi, 1, 0}},
	{"flat_scr", pair(130)}, {"flat_scr_lo", single(130)}, {"flat_scr_hi", single(131)},
	{"sgpr_null", single(132)}, {"sgpr_null_hi", single(133)}, {"sgpr_null64", pair(132)},
	{"sgpr_null128", Reg{132, 4, 0}}, {"sgpr_null256", Reg{132, 8, 0}},
	{"src_shared_base", pair(140)}, {"src_shared_base_lo", single(140)},
	{"src_shared_limit", pair(142)}, {"src_shared_limit_lo", single(142)},
	{"src_private_base", pair(144)}, {"src_private_base_lo", single(144)},
	{"src_private_limit", pair(146)}, {"src_private_limit_lo", single(146)},
	{"src_flat_scratch_base", pair(148)}, {"src_flat_scratch_base_lo", single(148)}, {"src_flat_scratch_base_hi", single(149)},
	{"xnack_mask", pair(150)}, {"xnack_mask_lo", single(150)}, {"xnack_mask_hi", single(151)},
	{"tba", pair(152)}, {"tba_lo", single(152)}, {"tba_hi", single(153)},
	{"tma", pair(154)}, {"tma_lo", single(154)}, {"tma_hi", single(155)},
	{"asynccnt", single(156)}, {"tensorcnt", single(157)}, {"lds_direct", single(158)},
	{"src_execz", single(159)}, {"src_vccz", single(160)}, {"src_scc", single(161)},
	{"src_pops_exiting_wave_id", single(162)}, {"pc_reg", pair(164)},
	{"fp_reg", single(166)}, {"sp_reg", single(167)}, {"private_rsrc_reg", Reg{168, 4, 0}},
}

// ParseReg reads the name of a physical register, without its dollar sign.
func ParseReg(name string) (Reg, bool) {
	if len(name) > 4 && isDigit(name[4]) {
		if r, ok := parseNumbered(name); ok {
			return r, true
		}
	}
	for i := range specials {
		if specials[i].name == name {
			return specials[i].reg, true
		}
	}
	if whole, half := cutHalf(name); half != Whole {
		r, ok := ParseReg(whole)
		r.Half = half
		return r, ok && r.Width == 1
	}
	return Reg{}, false
}

func parseNumbered(name string) (Reg, bool) {
	var base, end Unit
	switch name[:4] {
	case "sgpr":
		base, end = 0, VCCLo
	case "vgpr":
		base, end = firstVGPR, firstAGPR
	case "agpr":
		base, end = firstAGPR, Unit(NumUnits)
	case "ttmp":
		base, end = firstTTMP, M0
	default:
		return Reg{}, false
	}
	first, count, ok := parseRun(name, name[:4])
	return Reg{Base: base + Unit(first), Width: uint8(count)}, ok && first+count <= int(end-base)
}

// parseRun reads consecutive numbered names such as sub2_sub3.
func parseRun(text, prefix string) (first, count int, ok bool) {
	for {
		if text, ok = strings.CutPrefix(text, prefix); !ok {
			return 0, 0, false
		}
		n, digits := 0, 0
		for ; digits < min(len(text), 4) && isDigit(text[digits]); digits++ {
			n = n*10 + int(text[digits]-'0')
		}
		if count == 0 {
			first = n
		}
		if digits == 0 || n != first+count || count == MaxWidth {
			return 0, 0, false
		}
		count++
		if text = text[digits:]; text == "" {
			return first, count, true
		}
		if text, ok = strings.CutPrefix(text, "_"); !ok {
			return 0, 0, false
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func cutHalf(name string) (string, Half) {
	if rest, ok := strings.CutSuffix(name, "lo16"); ok {
		return strings.TrimSuffix(rest, "_"), Lo16
	}
	if rest, ok := strings.CutSuffix(name, "hi16"); ok {
		return strings.TrimSuffix(rest, "_"), Hi16
	}
	return name, Whole
}

func (h Half) suffix() string { return [...]string{"", "_lo16", "_hi16"}[h] }

// AppendMIR appends the MIR spelling of r, dollar sign included.
func (r Reg) AppendMIR(b []byte) []byte {
	b = append(b, '$')
	switch {
	case r.Width > 0 && r.Base.General() && !r.Base.IsVCC():
		b = appendRun(b, r.Base.Bank().String(), r.Base.Index(), int(r.Width))
	case firstTTMP <= r.Base && r.Base < M0:
		b = appendRun(b, "ttmp", int(r.Base-firstTTMP), int(r.Width))
	default:
		for i := range specials {
			if s := &specials[i]; s.reg.Base == r.Base && s.reg.Width == r.Width {
				b = append(b, s.name...)
				break
			}
		}
	}
	return append(b, r.Half.suffix()...)
}

func appendRun(b []byte, prefix string, first, count int) []byte {
	for n := first; n < first+count; n++ {
		if n > first {
			b = append(b, '_')
		}
		b = appendNumber(append(b, prefix...), n)
	}
	return b
}

// appendNumber is strconv.AppendInt for a register's number, of which the output has millions.
func appendNumber(b []byte, n int) []byte {
	if n >= 10 {
		b = appendNumber(b, n/10)
	}
	return append(b, '0'+byte(n%10))
}

// MaxWidth is the number of registers in the widest tuple.
const MaxWidth = 32

// IsTupleWidth reports whether tuples of n registers exist.
func IsTupleWidth(n int) bool { return 1 <= n && n <= 12 || n == 16 || n == MaxWidth }

// A SubReg is a subregister index: Width dwords from Offset. The zero SubReg
// is the whole register.
type SubReg struct {
	Offset, Width uint8
	Half          Half
}

// ParseSubReg reads an index such as sub1, sub2_sub3 or sub1_hi16, or one that
// lists every half: sub1_lo16_sub1_hi16_sub2_lo16_...
func ParseSubReg(name string) (SubReg, bool) {
	whole, half := cutHalf(name)
	if whole == "" {
		return SubReg{Width: 1, Half: half}, half != Whole
	}
	if half == Hi16 && strings.Contains(whole, "lo16") {
		return parseHalves(name)
	}
	first, count, ok := parseRun(whole, "sub")
	ok = ok && first+count <= MaxWidth && (half == Whole || count == 1)
	return SubReg{Offset: uint8(first), Width: uint8(count), Half: half}, ok
}

// parseHalves reads an index that lists every half.
func parseHalves(name string) (SubReg, bool) {
	firstDword, _, _ := strings.Cut(name, "_")
	first, _, _ := parseRun(firstDword, "sub") // the halves of sub0 have no prefix
	count := strings.Count(name, "hi16")
	if first+count > MaxWidth {
		return SubReg{}, false
	}
	s := SubReg{Offset: uint8(first), Width: uint8(count)}
	return s, name == s.halves()
}

// halves lists both halves of each dword of s.
func (s SubReg) halves() string {
	var names []string
	for dword := s.Offset; dword < s.Offset+s.Width; dword++ {
		names = append(names, SubReg{dword, 1, Lo16}.String(), SubReg{dword, 1, Hi16}.String())
	}
	return strings.Join(names, "_")
}

// String spells s as LLVM does.
func (s SubReg) String() string {
	switch {
	case s.Half != Whole && s.Offset == 0:
		return s.Half.suffix()[1:]
	case s.Width == 7 || 9 <= s.Width && s.Width <= 12:
		return s.halves() // LLVM has no shorter names for these widths
	}
	return string(appendRun(nil, "sub", int(s.Offset), int(s.Width))) + s.Half.suffix()
}
