package filecheck

import (
	"errors"
	"flag"
	"io"
	"strings"
)

// An Invocation is a FileCheck command line.
type Invocation struct {
	Options
	CheckFile string
	InputFile string // "-" for standard input
	DumpInput bool   // show the whole input after a failure
}

// ParseArgs reads FileCheck's arguments, given without the program's name.
func ParseArgs(args []string) (Invocation, error) {
	var inv Invocation
	flags := flag.NewFlagSet("FileCheck", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	list := func(name string, to *[]string) {
		flags.Func(name, "", func(v string) error { *to = append(*to, strings.Split(v, ",")...); return nil })
	}
	list("check-prefix", &inv.Prefixes)
	list("check-prefixes", &inv.Prefixes)
	list("comment-prefixes", &inv.CommentPrefixes)
	flags.Func("implicit-check-not", "", func(v string) error { inv.ImplicitNot = append(inv.ImplicitNot, v); return nil })
	flags.Func("D", "", func(v string) error { inv.Defines = append(inv.Defines, v); return nil })
	flags.Func("dump-input", "", func(v string) error { inv.DumpInput = inv.DumpInput || v == "always"; return nil })
	flags.StringVar(&inv.InputFile, "input-file", "-", "")
	flags.BoolVar(&inv.MatchFullLines, "match-full-lines", false, "")
	flags.BoolVar(&inv.StrictWhitespace, "strict-whitespace", false, "")
	flags.BoolVar(&inv.IgnoreCase, "ignore-case", false, "")
	flags.BoolVar(&inv.AllowEmpty, "allow-empty", false, "")
	flags.BoolVar(&inv.AllowUnusedPrefixes, "allow-unused-prefixes", false, "")
	flags.BoolVar(&inv.AllowDAGOverlap, "allow-deprecated-dag-overlap", false, "")
	flags.BoolVar(&inv.ScopeVariables, "enable-var-scope", false, "")
	// These only shape LLVM's own reports.
	for _, name := range []string{"v", "vv", "color"} {
		flags.Bool(name, false, "")
	}
	flags.String("dump-input-context", "", "")
	flags.String("dump-input-filter", "", "")

	var spaced, files []string
	for _, arg := range args {
		if definition, ok := strings.CutPrefix(arg, "-D"); ok && definition != "" {
			arg = "-D=" + definition
		}
		spaced = append(spaced, arg)
	}
	// The flag package stops at each file name, and flags may follow it.
	for rest := spaced; ; rest = flags.Args()[1:] {
		if err := flags.Parse(rest); err != nil {
			return inv, err
		}
		if flags.NArg() == 0 {
			break
		}
		files = append(files, flags.Arg(0))
	}
	if len(files) != 1 {
		return inv, errors.New("needs exactly one file of checks, usually %s")
	}
	inv.CheckFile = files[0]
	return inv, nil
}
