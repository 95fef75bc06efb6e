package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
)

//go:embed page.html
var pageTemplate string

// WritePage writes one HTML page that needs no other file, runs no script, and
// shows users' names and formulas as text.
func (c Comparison) WritePage(w io.Writer) error {
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	overTime, err := inlineSVG(c.overTime())
	if err != nil {
		return err
	}
	paths, err := inlineSVG(c.paths())
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Title": c.title(), "Objective": c.Objective, "Scores": c.scores(), "Details": c.details(),
		"Notes": c.notes(), "OverTime": overTime, "Paths": paths, "History": c.History,
	})
}

// inlineSVG draws a row as markup, in which vgsvg has escaped all text.
func inlineSVG(row Row) (template.HTML, error) {
	if row == nil {
		return "", nil
	}
	var svg strings.Builder
	if err := (Figure{Rows: []Row{row}}).Write(&svg, "svg"); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(svg.String(), "<svg") // drop the XML prolog
	return template.HTML("<svg" + element), nil
}
