package budget

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
)

// LimitedBy says what keeps a function that uses so many registers from having more
// than so many waves. The kind is "hardware", "registers", "attribute", "lds" or
// "work-group size"; the text can follow the words "limited by".
func (l Limits) LimitedBy(used [3]int, waves int) (kind, text string) {
	r, w := l.in, l.solved.waves
	vectors := used
	vectors[isa.SGPR] = 0
	withoutLDS := r
	withoutLDS.attrs[ldsSize] = value{}
	_, largest, _ := r.groupSizes()

	switch {
	case waves >= r.target.MaxWaves:
		return "hardware", r.target.Name + ", which runs no more"
	case l.Occupancy(vectors) > waves:
		return "registers", "its SGPRs"
	case l.Occupancy([3]int{}) > waves && used[isa.AGPR] > 0:
		return "registers", "its VGPRs and AGPRs"
	case l.Occupancy([3]int{}) > waves:
		return "registers", "its VGPRs"
	case w.most < w.possible:
		return "attribute", "the attribute " + r.written(wavesPerEU)
	case withoutLDS.waveRange().possible > w.possible:
		const format = "LDS: each work-group takes %d of %d bytes"
		return "lds", fmt.Sprintf(format, r.attrs[ldsSize].first, r.target.LDSBytes)
	}
	return "work-group size", fmt.Sprintf("the work-group size: no more groups of %d threads fit", largest)
}
