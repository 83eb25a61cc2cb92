package remat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
)

func TestWhichLoadsAreHoisted(t *testing.T) {
	const top, sunk = "0:1 +16 x4", "1:0 +16 x4"
	code := "bb.0:\n" + base + crowd + skip + "bb.1:\n" + arguments + use("") + "bb.2:"
	for name, c := range map[string]struct {
		code  string
		sgprs int
		want  string
	}{
		"there is room":       {code, 14, top},
		"there is no room":    {code, 13, sunk},
		"it may fault":        {strings.Replace(code, "dereferenceable ", "", 1), 14, sunk},
		"memory may change":   {strings.Replace(code, "invariant ", "", 1), 14, sunk},
		"the base is not set": {strings.Replace(code, base+crowd, crowd+base, 1), 14, sunk},
	} {
		assert.Equal(t, c.want, loadsOf(remat.Hoist(mirtest.Func(t, indent(c.code)), c.sgprs)), name)
	}
}
