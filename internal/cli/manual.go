package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// help is the text of --help.
func (cmd *Command) help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\nUsage: %s [FLAGS] %s\n\n%s\n\nFlags:\n", cmd.Name, cmd.Summary, cmd.Name, cmd.Arguments, cmd.Description)
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, flag := range cmd.app().Flags {
		_, _ = fmt.Fprintf(columns, "  %s\n", flag)
	}
	_ = columns.Flush()
	fmt.Fprintf(&text, "\nExample:\n  %s\n", strings.ReplaceAll(cmd.Example, "\n", "\n  "))
	return text.String()
}

// manual returns the man page, or the completions for a shell.
func (cmd *Command) manual(kind string) (string, error) {
	app := cmd.app()
	switch kind {
	case "man":
		app.Description += "\n\n**Example**:\n\n```\n" + cmd.Example + "\n```"
		return app.ToManWithSection(1)
	case "fish":
		return app.ToFishCompletion()
	}
	var names, cases, specs []string
	for _, f := range cmd.flags() {
		names = append(names, "--"+f.name)
		spec := fmt.Sprintf("--%s[%s]", f.name, strings.NewReplacer("`", "", "'", "", "[", "(", "]", ")").Replace(f.usage))
		switch choices := strings.Join(f.choices, " "); {
		case choices != "":
			cases = append(cases, fmt.Sprintf("    --%s) words=%q ;;\n", f.name, choices))
			spec += ":value:(" + choices + ")"
		case f.isPath:
			spec += ":file:_files"
		case !f.isSwitch:
			spec += ":value:"
		}
		specs = append(specs, "'"+spec+"'")
	}
	if kind == "zsh" {
		return fmt.Sprintf("#compdef %s\n_arguments \\\n  %s \\\n  '*:file:_files'\n", cmd.Name, strings.Join(specs, " \\\n  ")), nil
	}
	return fmt.Sprintf(`_%[1]s() {
  local words=
  [[ $2 == -* ]] && words=%[3]q
  case $3 in
%[4]s  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}
complete -o default -F _%[1]s %[2]s
`, strings.ReplaceAll(cmd.Name, "-", "_"), cmd.Name, strings.Join(names, " "), strings.Join(cases, "")), nil
}
