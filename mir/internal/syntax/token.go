// Package syntax parses one line of MIR. A hand-written lexer feeds one
// participle grammar; a cache runs the grammar once for each shape of line.
package syntax

import (
	"slices"
	"strings"
)

// A Kind is the type of a token. The grammar tests nothing else.
type Kind uint8

// The kinds of token.
const (
	Register    Kind = iota + 1 // with its flags and suffixes: killed %5.sub1:vreg_64
	Number                      // -1, 0x7f, 1.5e+00
	Word                        // an opcode, a register mask, a type
	InstrFlags                  // a run such as "nsz nofpexcept"
	Applied                     // a word with parentheses: intrinsic(@llvm.x)
	TargetFlags                 // target-flags(...)
	Block                       // %bb.3
	Stack                       // %stack.0, %fixed-stack.1
	SubRegIndex                 // %subreg.sub0
	Symbol                      // @global, &"text", %const.0, <mcsymbol x>
	Metadata                    // !12, !DIExpression(...)
	Trailer                     // debug-location and its like
	Memory                      // everything from ::
	Sign                        // + or -, before a symbol's offset
	Comma
	Equals
	Open // { after a bundle's header
)

var kindNames = [...]string{"", "Register", "Number", "Word", "InstrFlags", "Applied", "TargetFlags", "Block",
	"Stack", "SubRegIndex", "Symbol", "Metadata", "Trailer", "Memory", "Sign", "Comma", "Equals", "Open"}

// A Span is a range of bytes within a line.
type Span struct{ Lo, Hi int32 }

// In returns the text of s.
func (s Span) In(line string) string { return line[s.Lo:s.Hi] }

// Empty reports whether s has no bytes.
func (s Span) Empty() bool { return s.Lo == s.Hi }

// A Token is one lexeme. The fields after Kind describe a Register.
type Token struct {
	Span
	Kind             Kind
	Flags            RegFlags
	Tie              uint16 // N+1 for (tied-def N)
	Name, Sub, Class Span   // Name includes its % or $
}

// RegFlags are the words that may precede a register.
type RegFlags uint16

// The register flags, in the order that llc prints them.
const (
	Implicit RegFlags = 1 << iota
	Def
	Internal
	Dead
	Killed
	Undef
	EarlyClobber
	DebugUse
	Renamable
)

// The spellings of the register flags, and what each means.
var (
	regFlagNames = [...]string{
		"implicit", "implicit-def", "def", "internal", "dead", "killed", "undef", "early-clobber", "debug-use", "renamable",
	}
	regFlagBits = [...]RegFlags{
		Implicit, Implicit | Def, Def, Internal, Dead, Killed, Undef, EarlyClobber, DebugUse, Renamable,
	}
)

// RegFlagNames lists the spellings of the register flags.
func RegFlagNames() []string { return slices.Clone(regFlagNames[:]) }

// regFlagAt returns the flag that text starts with, and the length of its word; or 0.
func regFlagAt(text string) (RegFlags, int) {
	const commonest = "implicit " // which saves a scan of the word on most lines
	if strings.HasPrefix(text, commonest) {
		return Implicit, len(commonest)
	}
	length := skip(text, 0, inName)
	for i, name := range regFlagNames {
		if name == text[:length] {
			return regFlagBits[i], length
		}
	}
	return 0, 0
}

// The keywords that are not register flags, commonest first.
var (
	instrFlags = []string{"nofpexcept", "contract", "nuw", "nsw", "nsz", "nnan", "ninf", "arcp", "afn", "reassoc", "exact",
		"disjoint", "nneg", "nusw", "samesign", "inbounds", "unpredictable", "noconvergent", "frame-setup", "frame-destroy"}
	trailers = []string{"debug-location", "debug-instr-number", "pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker",
		"pcsections", "mmra", "cfi-type", "deactivation-symbol"}
)

// Keywords lists the flags of registers and instructions, and the trailers.
func Keywords() []string { return slices.Concat(RegFlagNames(), instrFlags, trailers) }

// keyword returns the kind of a word that is not a register flag.
func keyword(word string) Kind {
	switch {
	case slices.Contains(instrFlags, word):
		return InstrFlags
	case slices.Contains(trailers, word):
		return Trailer
	}
	return Word
}
