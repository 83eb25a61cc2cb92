package clang

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/cmd/internal/driver"
)

func TestParseJobs(t *testing.T) {
	jobs, other := parseJobs("clang version 22\n (in-process)\n \"clang\" \"-cc1\" \"-DA=\\\"\\$x \\\\\" \"two\nlines\"\n \"lld\" \"\"\n")
	assert.Equal(t, []job{{"clang", "-cc1", `-DA="$x \`, "two\nlines"}, {"lld", ""}}, jobs)
	assert.Equal(t, []string{"clang version 22", " (in-process)"}, other)
}

func TestJobsForDifferentTargetsAreIndependent(t *testing.T) {
	parse := func(line string) job { return strings.Fields("clang -cc1 " + line) }
	first := parse("-o a.bc -stack-usage-file k.su -x hip k.hip")
	assert.False(t, parse("-o b.bc -x hip k.hip").dependsOn(first))
	assert.False(t, parse("-o - -x hip k.hip").dependsOn(parse("-o - -x hip k.hip")))
	assert.True(t, parse("-o a.s -x ir a.bc").dependsOn(first))
	assert.True(t, parse("-o b.bc -stack-usage-file k.su -x hip k.hip").dependsOn(first))
}

func TestFlagsForLLC(t *testing.T) {
	for line, want := range map[string]string{
		"-x hip k.hip": "-O0",
		"-x cl k.cl":   "-O2",
		"-O3 -Os -target-feature +xnack -target-feature -sramecc -mllvm -foo=1 -ffp-contract=fast -Rpass-analysis=x -x cl k.cl": "-O2 -foo=1 -mattr=+xnack,-sramecc -fp-contract=fast -pass-remarks-analysis=x",
	} {
		assert.Equal(t, want, strings.Join(job(strings.Fields("clang -cc1 "+line)).llcFlags(), " "))
	}
}

func TestTargetFlagsStandForEachOther(t *testing.T) {
	hip := Request{Inputs: []string{"k.hip"}, Options: driver.Options{CPU: "gfx90a"}}
	assert.Equal(t, []string{"--cuda-device-only", "--offload-arch=gfx90a", "k.hip"}, hip.driverArgs())
	openCL := Request{Flags: []string{"--offload-arch=gfx90a"}, Inputs: []string{"k.cl"}}
	assert.Equal(t, []string{"--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "k.cl"}, openCL.driverArgs())
}
