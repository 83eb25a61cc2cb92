package mir

import (
	"strconv"

	"github.com/mirra-project/mirra/isa"
)

// userInputs are the keys of argumentInfo that a resumed llc counts as user SGPRs.
var userInputs = []string{
	"privateSegmentBuffer", "dispatchPtr", "queuePtr", "kernargSegmentPtr", "dispatchID", "flatScratchInit",
}

// paddedGeneration is that of the processors whose kernels llc pads with unused
// user SGPRs, for an erratum.
const paddedGeneration = 11

// paddedWorkGroupID starts the line of argumentInfo, as llc prints it, that shows
// padding: it puts the work-group's id in s12 to s15.
const paddedWorkGroupID = "workGroupIDX:    { reg: '$sgpr1"

// keepUserSGPRs keeps a kernel's count of user SGPRs, after which the hardware puts
// the work-group's id. A resumed llc adds up the inputs that the header names, and
// so misses the padding. It also adds the preloaded arguments, which mean nothing
// else on these processors, so the padding is declared as those.
func (f *Func) keepUserSGPRs() {
	if f.Target.Generation != paddedGeneration || !f.IsEntry() {
		return
	}
	inputs := field(f.header.info, "argumentInfo")
	firstSystem, ok := parseHeaderReg(field(field(inputs, "workGroupIDX"), "reg").Value)
	if !ok || firstSystem.Base.Bank() != isa.SGPR || field(inputs, "firstKernArgPreloadReg").Kind != 0 {
		return
	}
	named := 0
	for _, key := range userInputs {
		reg, _ := parseHeaderReg(field(field(inputs, key), "reg").Value)
		named += int(reg.Width)
	}
	padding := firstSystem.Base.Index() - named
	if padding <= 0 {
		return
	}
	first := isa.Reg{Base: isa.SGPR.Unit(named), Width: 1}
	f.addField(f.header.section("machineFunctionInfo"), inputs, "argumentInfo.padding",
		"firstKernArgPreloadReg: { reg: '"+first.MIR()+"' }")
	f.SetInfo("numKernargPreloadSGPRs", strconv.Itoa(padding))
}
