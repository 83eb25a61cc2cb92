package machine

// The hardware registers that llc's code uses, and the fields of the mode register.
const (
	modeRegister          = 1
	flatScratchLoRegister = 20
	flatScratchHiRegister = 21
	clusterRegister       = 28

	roundingBits       = 0xf
	f32DenormalsShift  = 4
	f32DenormalBits    = 3 << f32DenormalsShift
	otherDenormalsBits = 3 << 6
)

// A registerField is the second operand of S_GETREG and S_SETREG.
type registerField struct {
	register, shift int
	mask            uint32 // in place
}

func (d *decoder) registerField() registerField {
	code := int(d.imm(1))
	size := code>>11&31 + 1
	shift := code >> 6 & 31
	return registerField{code & 63, shift, uint32(1<<size-1) << shift}
}

func (d *decoder) hardwareRegister() action {
	switch d.name {
	case "S_DENORM_MODE":
		mode := uint32(d.imm(0)) << f32DenormalsShift
		return func(w *wave) { w.setMode(mode, f32DenormalBits) }
	case "S_ROUND_MODE":
		mode := uint32(d.imm(0))
		return func(w *wave) { w.setMode(mode, roundingBits) }
	case "S_SETREG_B32", "S_SETREG_IMM32_B32":
		value, field := d.operand(0), d.registerField()
		switch field.register {
		case modeRegister:
			return func(w *wave) { w.setMode(w.uniform(value, 0)<<field.shift, field.mask) }
		case flatScratchLoRegister, flatScratchHiRegister:
			return nothing
		}
	case "S_GETREG_B32":
		result, field := d.operand(0), d.registerField()
		switch field.register {
		case modeRegister:
			return func(w *wave) { w.setUniform(result, 0, w.mode()&field.mask>>field.shift) }
		case clusterRegister:
			return copyAction(result, d.constant(0))
		}
	}
	return nil
}

func (w *wave) mode() uint32 {
	if w.flushesDenormals {
		return otherDenormalsBits
	}
	return otherDenormalsBits | f32DenormalBits
}

func (w *wave) setMode(value, mask uint32) {
	mode := w.mode()&^mask | value&mask
	if mode&roundingBits != 0 {
		fail("mirra models only rounding to the nearest")
	}
	w.flushesDenormals = mode&f32DenormalBits == 0
}
