package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// runPHIs gives each edge into a block with PHIs a segment of its own, which
// holds their copies.
func (c *checker) runPHIs(b *mir.Block) {
	firstEdge := c.current()
	span := &c.spans[b.Index]
	for _, in := range b.Instrs {
		if in.Op.Is(isa.Debug) {
			continue
		}
		if in.Op.Name != "PHI" {
			break
		}
		span.hasPHIs = true
		if c.roleOf(&c.before, in) == phi {
			c.runPHI(b, in, firstEdge)
		}
	}
	if span.hasPHIs {
		for range b.Preds {
			c.segments = append(c.segments, segment{block: b, isEdge: true})
		}
	}
}

func (c *checker) runPHI(b *mir.Block, in *mir.Instr, firstEdge int32) {
	for _, pred := range b.Preds {
		c.spans[pred].phiSource = nil
	}
	for i := 1; i+1 < len(in.Ops); i += 2 {
		if in.Ops[i].IsReg() && in.Ops[i+1].Kind == mir.BlockRef {
			c.spans[in.Ops[i+1].Block()].phiSource = &in.Ops[i]
		}
	}
	to := c.before.placeOf(in, &in.Ops[0])
	for edge, pred := range b.Preds {
		values := c.moved[:0]
		if source := c.spans[pred].phiSource; source != nil {
			values = c.appendValues(values, &c.before, in, source)
		}
		for part := range to.parts {
			v := undefined
			if int(part) < len(values) {
				v = values[part]
			}
			c.unsorted = append(c.unsorted, change{to.first + part, firstEdge + int32(edge), v})
		}
	}
}
