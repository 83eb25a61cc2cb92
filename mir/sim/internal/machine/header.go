package machine

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// maxScratch is the most private memory that a thread has.
const maxScratch = 1 << 20

// A header is what a function's YAML says of how it starts and of its stack.
type header struct {
	info  functionInfo
	frame frameInfo
	// lowered says that llc has written the prologue: the code moves the stack
	// pointer and saves registers itself. Before that, the machine does both.
	lowered bool

	objects, arguments map[int]stackObject // %stack.N and %fixed-stack.N
	// The arguments lie at the stack pointer, and the objects after them.
	argumentBytes, objectBytes, objectAlign int
	// stackGrows says that calls or an alloca may take more than the frame.
	stackGrows bool
	// stackScale is what the stack pointer counts for each byte of a thread.
	stackScale uint32
}

type functionInfo struct {
	LDSSize           int                     `yaml:"ldsSize"`
	ScratchRSrcReg    string                  `yaml:"scratchRSrcReg"`
	StackPtrOffsetReg string                  `yaml:"stackPtrOffsetReg"`
	PreloadedSGPRs    int                     `yaml:"numKernargPreloadSGPRs"`
	ArgumentInfo      map[string]argumentInfo `yaml:"argumentInfo"`
	Mode              map[string]bool         `yaml:"mode"`
}

type argumentInfo struct {
	Reg  string `yaml:"reg"`
	Mask uint32 `yaml:"mask"`
}

type frameInfo struct {
	StackSize       int  `yaml:"stackSize"`
	CalleeSavedInfo bool `yaml:"isCalleeSavedInfoValid"`
}

type stackObject struct{ offset, size int }

type stackRow struct {
	ID          int    `yaml:"id"`
	Type        string `yaml:"type"`
	Offset      int32  `yaml:"offset"`
	Size        uint32 `yaml:"size"`
	Alignment   uint32 `yaml:"alignment"`
	LocalOffset *int32 `yaml:"local-offset"`
}

func readHeader(f *mir.Func) header {
	h := header{objects: map[int]stackObject{}, arguments: map[int]stackObject{}, objectAlign: 4, stackScale: 1}
	var objects, arguments []stackRow
	check(f.Section("machineFunctionInfo", &h.info))
	check(f.Section("frameInfo", &h.frame))
	check(f.Section("stack", &objects))
	check(f.Section("fixedStack", &arguments))
	for _, row := range arguments {
		h.arguments[row.ID] = stackObject{int(row.Offset), int(row.Size)}
		h.argumentBytes = max(h.argumentBytes, int(row.Offset)+int(row.Size))
	}
	h.placeObjects(objects)
	h.lowered = h.frame.CalleeSavedInfo || h.frame.StackSize > 0
	for in := range f.Instrs {
		h.stackGrows = h.stackGrows || in.Op.Is(isa.Call)
		h.lowered = h.lowered && !needsFrameLowering(in)
	}
	features, _ := f.IR.Attr("target-features")
	if f.Target.ScratchDescriptor && !strings.Contains(features, "+enable-flat-scratch") {
		h.stackScale = uint32(f.Target.WaveSize)
	}
	return h
}

// placeObjects keeps the block that llc has already laid out, since the code may
// reach one of its objects from another's address. The other objects follow it.
func (h *header) placeObjects(rows []stackRow) {
	for _, row := range rows {
		h.objectAlign = max(h.objectAlign, int(row.Alignment))
		h.stackGrows = h.stackGrows || row.Type == "variable-sized"
		if row.LocalOffset != nil {
			h.objects[row.ID] = stackObject{int(*row.LocalOffset), int(row.Size)}
			h.objectBytes = max(h.objectBytes, int(*row.LocalOffset)+int(row.Size))
		}
	}
	for _, row := range rows {
		if row.LocalOffset == nil {
			offset := roundUp(h.objectBytes, max(int(row.Alignment), 4))
			h.objects[row.ID] = stackObject{offset, int(row.Size)}
			h.objectBytes = offset + int(row.Size)
		}
	}
}

func needsFrameLowering(in *mir.Instr) bool {
	if in.Op.Is(isa.Debug) {
		return false
	}
	for i := range in.Ops {
		if in.Ops[i].Kind == mir.StackRef || strings.HasPrefix(in.OperandText(i), "%fixed-stack.") {
			return true
		}
	}
	return in.Op.Name == "ADJCALLSTACKUP"
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// parseRegister reads a register of the header, such as '$sgpr32'. It returns nil if there is none.
func parseRegister(text string) *operand {
	r, ok := isa.ParseReg(strings.TrimPrefix(text, "$"))
	if !ok || r.Width == 0 {
		return nil
	}
	return physicalOperand(r)
}
