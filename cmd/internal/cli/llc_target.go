package cli

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/isa"
)

// stockTriple spells a triple as LLVM 22 does. The patches' tests use a later
// form that names the processor, such as amdgpu9.0a-amd-amdhsa.
func stockTriple(triple string) string {
	triple = cmp.Or(triple, "amdgcn-amd-amdhsa")
	arch, _, _ := strings.Cut(triple, "-")
	if strings.HasPrefix(arch, "amdgpu") {
		return "amdgcn" + triple[len(arch):]
	}
	return triple
}

// useDefaultCPU sets -mcpu to llc's default processor if neither the flags nor
// the input's text names one.
func useDefaultCPU(c *cli.Command, text string) error {
	if c.IsSet("mcpu") || strings.Contains(text, `"target-cpu"`) {
		return nil
	}
	var own string
	if match := regexp.MustCompile(`target triple *= *"([^"]*)"`).FindStringSubmatch(text); match != nil {
		own = match[1]
	}
	triple := cmp.Or(c.String("mtriple"), own, c.String("march"), stockTriple(""))
	switch {
	case isa.CPUOfTriple(triple) != "", isa.CPUOfTriple(own) != "":
		return nil
	case strings.Contains(triple, "amdhsa"):
		return c.Set("mcpu", "generic-hsa")
	}
	return errors.Join(c.Set("mcpu", "generic"), c.Set("mtriple", triple))
}
