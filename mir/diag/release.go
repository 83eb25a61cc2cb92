package diag

import "regexp"

// readableRelease is the LLVM release whose MIR and IR mirra reads.
const readableRelease = "22"

// SuspectRelease adds a note to d, an error in reading text, that another LLVM
// release is the likely cause. It adds none if the text says that it is from ours.
func (d *Diagnostic) SuspectRelease(text string) *Diagnostic {
	maker := regexp.MustCompile(`clang version (\d+)`).FindStringSubmatch(text)
	switch {
	case maker == nil:
		return d.Notef(Pos{}, "mirra reads what LLVM %s writes; if this file is from another LLVM release, "+
			"that is the likely cause", readableRelease)
	case maker[1] != readableRelease:
		return d.Notef(Pos{}, "this file is from LLVM release %s, which is the likely cause; "+
			"make it again with LLVM %s", maker[1], readableRelease)
	}
	return d
}
