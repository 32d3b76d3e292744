package cli

import (
	"fmt"
	"reflect"
)

// Args is the inverse of parsing: it returns the command line that would give
// a struct of kong flags its present values. Zero values are left out, so such
// a struct must not have `default` tags. Subcommands are not followed.
func Args(flags any) []string {
	model := NewParser("", flags).Model
	var args []string
	for _, flag := range model.Flags {
		for _, value := range values(flag.Target) {
			if flag.IsBool() {
				args = append(args, "--"+flag.Name)
			} else {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	}
	var positional []string
	for _, argument := range model.Positional {
		positional = append(positional, values(argument.Target)...)
	}
	if len(positional) > 0 {
		args = append(append(args, "--"), positional...)
	}
	return args
}

func values(field reflect.Value) []string {
	switch {
	case field.IsZero():
		return nil
	case field.Kind() == reflect.Slice:
		all := make([]string, field.Len())
		for i := range all {
			all[i] = fmt.Sprint(field.Index(i))
		}
		return all
	}
	return []string{fmt.Sprint(reflect.Indirect(field))}
}
