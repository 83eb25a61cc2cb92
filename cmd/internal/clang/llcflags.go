package clang

import "strings"

// llcFlags returns what makes llc generate code as the job would.
func (j job) llcFlags() []string {
	level := j.level()
	switch level {
	case "-Os", "-Oz":
		level = "-O2"
	case "-O", "-Og":
		level = "-O1"
	case "-Ofast":
		level = "-O3"
	}
	flags := append([]string{level}, j.values("-mllvm")...)
	if features := j.values("-target-feature"); len(features) > 0 {
		flags = append(flags, "-mattr="+strings.Join(features, ","))
	}
	same := map[string]string{
		"-ffunction-sections": "-function-sections", "-fdata-sections": "-data-sections", "-faddrsig": "-addrsig",
		"-fno-verbose-asm": "-asm-verbose=0", "-fstack-size-section": "-stack-size-section",
		"-ffp-contract=fast": "-fp-contract=fast", "-ffp-contract=off": "-fp-contract=off",
	}
	for _, arg := range j {
		if flag, ok := same[arg]; ok {
			flags = append(flags, flag)
		} else if strings.HasPrefix(arg, "-Rpass") { // -Rpass-analysis=x is -pass-remarks-analysis=x
			flags = append(flags, "-pass-remarks"+arg[len("-Rpass"):])
		} else if debugger, ok := strings.CutPrefix(arg, "-debugger-tuning="); ok {
			flags = append(flags, "-debugger-tune="+debugger)
		}
	}
	return flags
}

// finalFlags returns the further flags of the llc that writes the job's output.
func (j job) finalFlags() (flags []string) {
	for _, flag := range []string{"-split-dwarf-file", "-split-dwarf-output"} {
		if name := j.value(flag); name != "" {
			flags = append(flags, flag+"="+name)
		}
	}
	if j.value("-stack-usage-file") != "" {
		flags = append(flags, "-pass-remarks-analysis="+j.withFrameRemarks())
	}
	return flags
}
