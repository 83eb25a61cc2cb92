package clang

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

// planFrontEnd makes the one job of a request with -cc1, which is what
// %clang_cc1 stands for in clang's tests.
func (b *build) planFrontEnd(ctx context.Context) (plan, error) {
	if len(b.Inputs) != 1 {
		return plan{}, errors.New("-cc1 takes one input file")
	}
	tools, input := b.Options.Tools, b.Inputs[0]
	resources, err := tools.Run(ctx, llvm.Command{Tool: "clang", Args: []string{"-print-resource-dir"}})
	if err != nil {
		return plan{}, err
	}
	j := job{"clang", "-cc1", "-internal-isystem", filepath.Join(strings.TrimSpace(resources), "include")}
	for _, flag := range b.Flags {
		if triple, joined := strings.CutPrefix(flag, "-triple="); joined {
			j = append(j, "-triple", triple)
		} else if flag != "-cc1" {
			j = append(j, flag)
		}
	}
	if !j.isDevice() {
		return plan{}, errors.New("mirra cc compiles AMDGPU device code only, so -cc1 needs -triple amdgcn-amd-amdhsa or the like")
	}
	// The driver always spells these out, and the rest of this package relies on it.
	extension := filepath.Ext(input)
	if slices.Contains([]string{".cl", ".clcpp", ".hip"}, extension) && j.value("-x") == "" {
		j = append(j, "-x", extension[1:])
	}
	if j.action() != "" && j.value("-o") == "" {
		j = append(j, "-o", defaultOutput(input, j.action()))
	}
	return plan{jobs: []job{append(j, "-main-file-name", filepath.Base(input), input)}}, nil
}

func defaultOutput(input, action string) string {
	if input == "-" {
		return input
	}
	extensions := map[string]string{"-S": ".s", "-emit-obj": ".o", "-emit-llvm": ".ll", "-emit-llvm-bc": ".bc"}
	return strings.TrimSuffix(input, filepath.Ext(input)) + extensions[action]
}
