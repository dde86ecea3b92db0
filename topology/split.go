package topology

import (
	"errors"
	"regexp"
	"strings"

	"partitioner/config"
	"partitioner/edit"
	"partitioner/recordpath"
)

type splitStep struct {
	config    *config.Split
	path      *recordpath.Path
	edit      *edit.Split
	indexSlot int
}

func (c *compiler) split(cfg *config.Split) *splitStep {
	s := &splitStep{config: cfg, path: c.splitPath(cfg.Path)}
	options := edit.SplitOptions{
		ScalarParents: cfg.IncludeScalarParents, NullSafe: cfg.NullSafe, ShowNulls: cfg.ShowNulls, WithList: !cfg.ExcludeList,
	}
	compiled := s.path != nil
	for _, source := range cfg.IncludePaths {
		path := c.splitPath(source)
		options.Includes, compiled = append(options.Includes, path), compiled && path != nil
	}
	s.indexSlot = c.declare(splitIndex, nil)
	if !compiled {
		return s
	}
	var faults []edit.PathError
	s.edit, faults = edit.NewSplit(s.path, options)
	for _, fault := range faults {
		if fault.Index < 0 {
			c.problems.Errorf(cfg.PosOf("exclude_list"), "remove exclude_list", "%v", fault.Err)
		} else {
			c.problems.Errorf(cfg.IncludePaths[fault.Index].Pos, "name a field, as in /customer/id", "%v", fault.Err)
		}
	}
	return s
}

// splitPath compiles a RecordPath, or a path in SnapLogic's form.
func (c *compiler) splitPath(source config.Text) *recordpath.Path {
	text := strings.TrimSpace(source.Text)
	if strings.HasPrefix(text, "$") || strings.HasPrefix(text, "['") {
		translated, rest := fromSnapLogic(text)
		if rest != "" {
			c.problems.Errorf(source.Pos, "use names, [*] and indexes, as in $orders[*].lines, or write a RecordPath; for a pipeline parameter use ${env:NAME}",
				"the path cannot be read from %q on", rest)
			return nil
		}
		source.Text = translated
	}
	return c.path(source)
}

var (
	// snapLogicStep is a quoted name, a wildcard or indexes in brackets, or else a bare name.
	snapLogicStep = regexp.MustCompile(`^(?:\.?\[\s*(?:('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(\*|-?\d+(?:\s*,\s*-?\d+)*))\s*\]|\.?([^.\[\]()'"\\\s]+))`)
	bareName      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// fromSnapLogic translates a path such as $orders[*].lines, and returns the rest that it cannot read.
func fromSnapLogic(text string) (path, rest string) {
	for rest = strings.TrimPrefix(text, "$"); rest != "" && rest != "."; {
		match := snapLogicStep.FindStringSubmatch(rest)
		if match == nil {
			return "", rest
		}
		switch quoted, index, name := match[1], match[2], match[3]; {
		case quoted != "":
			path += "/" + quoted
		case index != "" && path == "":
			path = "/[" + index + "]"
		case index != "":
			path += "[" + index + "]"
		case name == "*", bareName.MatchString(name) && isPath("/"+name):
			path += "/" + name
		default:
			path += "/'" + name + "'"
		}
		rest = rest[len(match[0]):]
	}
	if path == "" {
		path = "/"
	}
	return path, ""
}

// isPath tells a name that may stand bare from one that is a word of RecordPath.
func isPath(text string) bool {
	_, err := recordpath.Compile(text)
	return err == nil
}

func (s *splitStep) derive(in typing) edit.Derived { return s.edit.Derive(in.value) }

func (s *splitStep) check(c *checker) {
	c.list(s.path, s.config.Path.Pos)
	for i, path := range s.edit.Includes {
		if !s.config.NullSafe {
			c.path(path, s.config.IncludePaths[i].Pos)
		}
	}
}

func (s *splitStep) apply(w *Worker, index int) (_ bool, err error) {
	if w.tombstone {
		return true, nil
	}
	start := len(w.rows)
	w.rows, err = s.edit.Apply(w.rows, &w.workspace, w.record, start+maxRecords-w.records)
	switch {
	case errors.Is(err, edit.ErrTooMany):
		return false, tooManyRecords()
	case err != nil:
		return false, w.failed(SplitFailed, "%v", err)
	case len(w.rows) == start:
		w.tally[emptySplits]++
	}
	err = w.runEach(w.rows[start:], index+1, s.indexSlot)
	w.rows = w.rows[:start]
	return false, err
}
