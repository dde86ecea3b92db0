package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"partitioner/config"
	"partitioner/dryrun"
)

// configFlags name a configuration, and perhaps one pipeline of it.
type configFlags struct{ path, pipeline string }

// The errors that are ignored below can only say that a flag is not defined.

func (f *configFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.path, "config", "c", "", "the configuration `FILE`")
	_ = cmd.MarkFlagRequired("config")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml")
	cmd.Flags().StringVar(&f.pipeline, "pipeline", "", "only the pipeline with this `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("pipeline", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		file, _ := config.Load(f.path, config.Offline)
		if file == nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return file.Names(), cobra.ShellCompDirectiveNoFileComp
	})
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// loadWhole returns the checked configuration, and prints its warnings.
func (f *configFlags) loadWhole(cmd *cobra.Command, options ...config.Option) (*config.File, error) {
	file, problems := dryrun.Check(f.path, options...)
	if err := report(cmd, problems); err != nil {
		return nil, err
	}
	if f.pipeline != "" && !slices.Contains(file.Names(), f.pipeline) {
		return nil, dryrun.UsageError(fmt.Sprintf("there is no pipeline %q; the file has: %s", f.pipeline, strings.Join(file.Names(), ", ")))
	}
	return file, nil
}

// load is loadWhole, less the pipelines that --pipeline leaves out.
func (f *configFlags) load(cmd *cobra.Command, options ...config.Option) (*config.File, error) {
	file, err := f.loadWhole(cmd, options...)
	if err == nil && f.pipeline != "" {
		file.Pipelines = slices.DeleteFunc(file.Pipelines, func(p *config.Pipeline) bool { return p.Name != f.pipeline })
	}
	return file, err
}

// report returns problems as an error, or prints them if they are only warnings.
func report(cmd *cobra.Command, problems config.Problems) error {
	if len(problems) > 0 && !problems.Failed() {
		fmt.Fprintln(cmd.ErrOrStderr(), problems)
	}
	return problems.Err()
}

// A timeFlag is an ISO-8601 date, or date and time.
type timeFlag time.Time

func (*timeFlag) Type() string   { return "TIME" }
func (*timeFlag) String() string { return "" }

func (f *timeFlag) Set(text string) error {
	parsed, valid := config.ParseTime(text)
	if !valid {
		return errors.New("write a time such as 2026-03-01 or 2026-03-01T09:30:00Z")
	}
	*f = timeFlag(parsed)
	return nil
}
