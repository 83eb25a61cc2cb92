package pipeline_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// cleanFile spills under four VGPRs, so that every part of its header is edited.
const cleanFile = `--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @k() #0 {
    ret void
  }
  attributes #0 = { "target-cpu"="gfx90a" "amdgpu-agpr-alloc"="0" }
...
---
name: k
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32, preferred-register: '', flags: [  ] }
  - { id: 1, class: vreg_128_align2, preferred-register: '', flags: [  ] }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%0' }
stack:
  - { id: 0, size: 4, alignment: 4 }
machineFunctionInfo:
  isEntryFunction: true
  stackPtrOffsetReg: '$sgpr32'
  argumentInfo:
    privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }
    privateSegmentWaveByteOffset: { reg: '$sgpr7' }
body: |
  bb.0:
    successors: %bb.1
    liveins: $vgpr0
    %0 = COPY $vgpr0
    S_NOP 0, implicit-def %1
    S_BRANCH %bb.1

  bb.1:
    S_NOP 0, implicit %1
    %2:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 2, 1
    GLOBAL_STORE_DWORD_SADDR %2, %2, undef $sgpr4_sgpr5, 0, 0, implicit $exec :: (store (s32), addrspace 1)
    S_ENDPGM 0
...
`

func replacing(pattern, with string) func(string) string {
	return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
}

func inBody(change func(string) string) func(string) string {
	return func(text string) string {
		head, body, _ := strings.Cut(text, "body: |\n")
		return head + "body: |\n" + change(body)
	}
}

// fileForms are the ways in which people save and type the same file.
var fileForms = map[string]func(string) string{
	"CRLF":                   replacing(`\n`, "\r\n"),
	"CR":                     replacing(`\n`, "\r"),
	"no final newline":       replacing(`\n\z`, ""),
	"ends in the header":     replacing(`(?s)(stack:\n  - [^\n]*)\n(.*ENDPGM 0\n)\.\.\.\n`, "$2$1"),
	"byte-order mark":        replacing(`\A`, "\uFEFF"),
	"no final dots":          replacing(`\.\.\.\n\z`, ""),
	"ends in an instruction": replacing(`\n\.\.\.\n\z`, ""),
	"no dots at all":         replacing(`(?m)^\.\.\.\n`, ""),
	"no dashes":              replacing(`(?m)^---\n`, ""),
	"empty document":         replacing(`\z`, "---\n...\n"),
	"trailing spaces":        replacing(`\n`, "  \n"),
	"trailing tabs":          replacing(`(?m)(.)$`, "$1\t"),
	"blank lines":            replacing(`\n`, "\n\n"),
	"double indentation":     replacing(`(?m)^( +)`, "$1$1"),
	"flat body":              inBody(replacing(`(?m)^ +`, " ")),
	"tabs in the body":       inBody(replacing(`(?m)^    `, "  \t")),
	"tabs between words":     inBody(replacing(`(\S) `, "$1\t")),
	"wide spaces":            inBody(replacing(`(\S) `, "$1   ")),
	"no spaces":              inBody(replacing(` ?([,=]) `, "$1")),
	"indented document":      indentDocument,
	"lists in key's column":  replacing(`(?m)^  - `, "- "),
	"YAML comments":          replacing(`(?m)^(\w+:.*)$`, "# 注释: «коммент» %0 🙂\n$1 # تعليق"),
	"comments on rows":       replacing(`(?m)^(  - .*)$`, "  # première\n$1 # δεύτερο"),
	"MIR comments":           inBody(replacing(`(?m)^( .*)$`, "  ; 注释 \"%9\" (\n$1 ; коммент: {, %7")),
	"C comments":             inBody(replacing(`, `, ", /* 注释 */ ")),
	"one key per line":       replacing(`  - \{ id: (\d), class: (\w+), .*`, "  - id: $1\n    class: $2"),
	"keys in other order":    replacing(`\{ id: (\d), class: (\w+), .*`, "{ class: $2, id: $1 }"),
	"registers on one line":  replacing(`(?s)registers:\n.*?\nliveins`, "registers: [{id: 0, class: vgpr_32}, {id: 1, class: vreg_128_align2}]\nliveins"),
	"stack on one line":      replacing(`stack:\n  - (.*)`, "stack: [ $1 ]"),
	"stack key per line":     replacing(`\{ id: 0, size: 4, alignment: 4 \}`, "id: 0\n    size: 4\n    alignment: 4"),
	"double quotes":          replacing(`'`, `"`),
	"quoted name":            replacing(`name: k`, `name: "k"`),
	"body keeps its end":     replacing(`body: \|`, "body: |+"),
	"body first":             replacing(`(?s)(name: k.*)(body: .*ENDPGM 0\n)`, "$2$1"),
	"named registers":        inBody(replacing(`%2`, "%value")),
}

func indentDocument(text string) string {
	ir, function, _ := strings.Cut(text, "---\n")
	return ir + "---\n" + replacing(`(?m)^([ \w])`, "  $1")(function)
}

func allocateText(t *testing.T, text string, ceilings map[isa.Bank]int) string {
	t.Helper()
	m, opt := parse(t, text), pipeline.Options{}
	opt.Budget.Max = ceilings
	_, err := pipeline.Allocate(m, opt)
	require.NoError(t, err)
	return m.String()
}

// essence lists what an allocated file means, however it is laid out.
func essence(t *testing.T, text string) (facts []any) {
	t.Helper()
	f := parse(t, text).Funcs[0]
	slices.SortFunc(f.Stack, func(a, b mir.StackObject) int { return a.ID - b.ID })
	facts = append(facts, f.Stack, f.Property("noVRegs"), f.Info("scratchRSrcReg"))
	for _, b := range f.Blocks {
		facts = append(facts, b.LiveIns(), b.Succs)
		for _, in := range b.Instrs {
			if in.Op.Is(isa.Debug) {
				continue
			}
			line := in.Op.Name
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Physical {
					line += " " + o.Phys.String()
				} else {
					line += " " + in.OperandText(i)
				}
			}
			facts = append(facts, line)
		}
	}
	return facts
}

var fourVGPRs = map[isa.Bank]int{isa.VGPR: 4}

func TestEveryFormOfAFileGetsTheSameAllocation(t *testing.T) {
	want := essence(t, allocateText(t, cleanFile, fourVGPRs))
	require.Contains(t, fmt.Sprint(want), "SI_SPILL_V32_RESTORE")
	for name, change := range fileForms {
		t.Run(name, func(t *testing.T) {
			require.NotEqual(t, cleanFile, change(cleanFile))
			assert.Equal(t, want, essence(t, allocateText(t, change(cleanFile), fourVGPRs)))
		})
	}
}

func TestLLCAcceptsTheResultOfEveryForm(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	compile := func(t *testing.T, text string) string {
		assembly := llc(t, allocateText(t, text, fourVGPRs), "-mcpu=gfx90a", "-start-before=greedy")
		return replacing(`( offset:\d+)? +; 4-byte`, "")(assembly) // the order of stack objects is free
	}
	want := compile(t, cleanFile)
	for name, change := range fileForms {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, compile(t, change(cleanFile))) })
	}
}

func TestDebugValuesChangeNoAllocation(t *testing.T) {
	definition := regexp.MustCompile(`(?m)^    (?:undef |early-clobber )*(%\d+)\S* = [^P].*[^{]$`)
	eachSeed(t, 200, func(t *testing.T, seed uint64) {
		c, _ := mixedCase(seed)
		var clean, debug strings.Builder
		for line := range strings.Lines(c.Text()) {
			if strings.Contains(line, "DBG_VALUE") {
				continue
			}
			clean.WriteString(line)
			debug.WriteString(line)
			if m := definition.FindStringSubmatch(strings.TrimSuffix(line, "\n")); m != nil {
				debug.WriteString("    DBG_VALUE " + m[1] + ", $noreg\n    ; a comment\n")
			}
		}
		assert.Equal(t, essence(t, allocateText(t, clean.String(), c.Max)), essence(t, allocateText(t, debug.String(), c.Max)))
	})
}

// A copy of a constant that was just written becomes that constant.
func TestCommentsAreNoDistance(t *testing.T) {
	allocate := func(comments int) []any {
		head, _, _ := strings.Cut(cleanFile, "registers:")
		return essence(t, allocateText(t, head+`body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 5, implicit $exec
`+strings.Repeat("    ; a comment\n", comments)+`    %1:vgpr_32 = COPY %0
    %1 = V_FMAC_F32_e32 %0, %0, %1, implicit $mode, implicit $exec
    %0 = V_NOT_B32_e32 %0, implicit $exec
    S_ENDPGM 0, implicit %0, implicit %1
`, nil))
	}
	assert.Equal(t, allocate(0), allocate(200))
}
