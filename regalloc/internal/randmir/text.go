package randmir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// Text returns the MIR file.
func (c *Case) Text() string { return c.text(false) }

// Plain returns the same function with COPYs for its PHIs, hints and ties, for
// tools that do not know them.
func (c *Case) Plain() string { return c.text(true) }

const debugInfo = `  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f.c", directory: ".")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "f", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
  !4 = !DILocalVariable(name: "x", scope: !3, file: !1, type: !5)
  !5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
  !6 = !DILocation(line: 1, scope: !3)
  !7 = !DISubroutineType(types: !{})
`

func (c *Case) text(plain bool) string {
	classes, body := slices.Clone(c.classes), []string(nil)
	feeds := map[*block][]string{}
	heads := map[*block][]string{}
	for _, b := range c.blocks {
		for _, p := range b.phis {
			carrier := value{reg: len(classes)}
			text := fmt.Sprintf("%s = PHI", p.result)
			for i, pred := range p.preds {
				text += fmt.Sprintf(" %s, %%bb.%d,", p.sources[i], pred.number)
				if plain {
					feeds[pred] = append(feeds[pred], fmt.Sprintf("%s = COPY %s", carrier, p.sources[i]))
				}
			}
			if text = strings.TrimSuffix(text, ","); plain {
				classes, text = append(classes, classes[p.result.reg]), fmt.Sprintf("%s = COPY %s", p.result, carrier)
			}
			heads[b] = append(heads[b], text)
		}
	}
	for _, b := range c.blocks {
		head := slices.Concat(heads[b], b.prologue)
		if plain {
			head = slices.Concat(b.prologue, heads[b])
		}
		lines := slices.Concat(b.lists(), head, spell(b.code, plain), feeds[b], spell(b.terminators, plain))
		body = append(body, fmt.Sprintf("  bb.%d:\n    %s\n", b.number, strings.Join(lines, "\n    ")))
	}
	return c.header(classes) + strings.Join(body, "\n") + "...\n"
}

func (b *block) lists() (lines []string) {
	var names []string
	for _, s := range b.succs {
		names = append(names, fmt.Sprintf("%%bb.%d", s.number))
	}
	if len(names) > 0 {
		lines = append(lines, "successors: "+strings.Join(names, ", "))
	}
	if b.number == 0 {
		lines = append(lines, "liveins: $vgpr0, $sgpr6")
	}
	return lines
}

func spell(code []line, plain bool) []string {
	lines := make([]string, len(code))
	for i, l := range code {
		switch lines[i] = l.text; {
		case l.to != nil:
			lines[i] = fmt.Sprintf(l.text, fmt.Sprintf("%%bb.%d", l.to.number))
		case plain && l.plain != "":
			lines[i] = l.plain
		case l.hint != nil && l.hint.Strict:
			lines[i] += fmt.Sprintf(", %d, 1", l.hint.Register)
		case l.hint != nil:
			lines[i] += fmt.Sprintf(", %d, 0", l.hint.Register)
		}
	}
	return lines
}

func (c *Case) header(classes []string) string {
	var b strings.Builder
	write := func(format string, args ...any) { b.WriteString(fmt.Sprintf(format, args...) + "\n") }
	convention, location, metadata := "", "", ""
	if c.kernel {
		convention = "amdgpu_kernel "
	}
	if c.debug {
		location, metadata = " !dbg !3", debugInfo
	}
	write("--- |\n  target triple = \"amdgcn-amd-amdhsa\"\n  define %svoid @f() #0%s {\n    ret void\n  }", convention, location)
	write("  attributes #0 = { nounwind \"target-cpu\"=%q \"amdgpu-flat-work-group-size\"=\"1,64\" }\n%s...", c.Target.Name, metadata)
	write("---\nname: f\ntracksRegLiveness: true\nregisters:")
	for id, class := range classes {
		write("  - { id: %d, class: %s, preferred-register: '', flags: [  ] }", id, class)
	}
	if c.calls {
		write("frameInfo:\n  adjustsStack: true\n  hasCalls: true")
	}
	write("machineFunctionInfo:\n  isEntryFunction: %v\n  stackPtrOffsetReg: '$sgpr32'", c.kernel)
	if !c.kernel {
		write("  frameOffsetReg: '$sgpr33'")
	}
	if c.Target.ScratchDescriptor {
		write("  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'")
	}
	width := c.Target.WaveSize / 32
	top := min(c.Target.Regs[isa.SGPR], c.Target.ScalarsPerWave-2) // a wave's SGPRs include VCC
	write("  sgprForEXECCopy: '%s'", isa.Reg{Base: isa.SGPR.Unit(top - width), Width: uint8(width)}.MIR())
	if c.kernel {
		write("  argumentInfo:\n    workGroupIDX: { reg: '$sgpr6' }\n    workItemIDX: { reg: '$vgpr0' }")
		write("    privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }\n    flatScratchInit: { reg: '$sgpr4_sgpr5' }")
		write("    privateSegmentWaveByteOffset: { reg: '$sgpr7' }")
	}
	write("body: |")
	return b.String()
}
