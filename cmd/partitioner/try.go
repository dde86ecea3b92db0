package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"partitioner/config"
	"partitioner/console"
	"partitioner/dryrun"
)

func tryCommand() *cobra.Command {
	var flags configFlags
	var trial dryrun.Trial
	var format, responses, expect string
	cmd := &cobra.Command{
		Use:   "try -c FILE [INPUT]",
		Short: "Show what a pipeline would do, writing and committing nothing",
		Long: `Show what a pipeline would do, writing and committing nothing.

INPUT is a file, or - for standard input: JSON, JSON lines, CSV, log lines or an
Avro container. With INPUT, no broker, registry or web service is needed.
Off a terminal, the output is one JSON object a line. Dead letters do not fail the command.`,
		Example: `  partitioner try -c orders.yaml orders.jsonl
  partitioner try -c orders.yaml --live 10
  partitioner try -c orders.yaml orders.jsonl --responses risk.jsonl --expect expected.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var files openFiles
			defer files.close()
			var options []config.Option
			switch live := cmd.Flags().Changed("live"); {
			case live && len(args) > 0:
				return dryrun.UsageError("give INPUT or --live, not both")
			case live && trial.Live < 1:
				return dryrun.UsageError("--live takes a number of messages, from 1")
			case !live:
				trial.Input, options = files.input(cmd, args, format), []config.Option{config.Offline}
			}
			trial.Responses, trial.Expect = files.flag(cmd, "responses", responses), files.flag(cmd, "expect", expect)
			file, err := flags.load(cmd, options...)
			if err != nil {
				return err
			}
			if files.err != nil {
				return files.err
			}
			trial.Readable = trial.Readable || console.IsTerminal(cmd.OutOrStdout()) && !cmd.Flags().Changed("readable")
			return dryrun.Try(cmd.Context(), file, trial, cmd.OutOrStdout())
		},
	}
	flags.register(cmd)
	registerFormat(cmd, &format, "how INPUT is read for a registry pipeline")
	cmd.Flags().IntVar(&trial.Live, "live", 0, "sample `N` messages of the source topic in place of INPUT")
	cmd.Flags().StringVar(&responses, "responses", "", "a `FILE` whose nth JSON value answers the nth enrichment request")
	cmd.Flags().StringVar(&expect, "expect", "", "fail unless the output equals the JSON values in this `FILE`")
	cmd.Flags().BoolVar(&trial.Envelopes, "envelopes", false, "each value of INPUT is a whole message, with key, headers, topic and value")
	cmd.Flags().BoolVar(&trial.Readable, "readable", false, "print for people, which is the default on a terminal")
	cmd.MarkFlagsMutuallyExclusive("live", "envelopes")
	cmd.MarkFlagsMutuallyExclusive("live", "format")
	return cmd
}

func pathCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "path EXPR [INPUT]",
		Short: "Print what a RecordPath selects in each record",
		Long: `Print one line for each record of INPUT: the JSON array of the values that a RecordPath selects.
INPUT is standard input by default. The exit status is 1 if a record fails.`,
		Example: `  echo '{"home": {"state": "NY"}}' | partitioner path /home/state
  partitioner path "format(/created_at, 'yyyy-MM-dd')" orders.avro`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var files openFiles
			defer files.close()
			in := files.input(cmd, args[1:], format)
			if files.err != nil {
				return files.err
			}
			return dryrun.Path(args[0], in, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	registerFormat(cmd, &format, "how INPUT is read")
	return cmd
}

var inputFormats = []string{"json", "csv", "text", "avro"}

func registerFormat(cmd *cobra.Command, format *string, usage string) {
	cmd.Flags().StringVar(format, "format", "", usage+": json, csv, text or avro (default by its name, or else json)")
	completeWith(cmd, "format", inputFormats...)
}

// openFiles are the files that a command line names, and the first reason that one could not be used.
type openFiles struct {
	files []*os.File
	err   error
}

func (o *openFiles) refuse(format string, args ...any) {
	if o.err == nil {
		o.err = dryrun.UsageError(fmt.Sprintf(format, args...))
	}
}

// flag opens the file that a flag names, and returns nil if the flag is not given. An empty
// name is refused, or --expect with an unset shell variable would pass whatever the output.
func (o *openFiles) flag(cmd *cobra.Command, name, path string) io.Reader {
	if path != "" {
		return o.open(path)
	}
	if cmd.Flags().Changed(name) {
		o.refuse("--%s is empty; name a file", name)
	}
	return nil
}

func (o *openFiles) open(path string) io.Reader {
	file, err := os.Open(path)
	if err != nil {
		o.refuse("%v", err)
		return nil
	}
	o.files = append(o.files, file)
	return file
}

func (o *openFiles) input(cmd *cobra.Command, args []string, format string) dryrun.Input {
	if format != "" && !slices.Contains(inputFormats, format) {
		o.refuse("--format is json, csv, text or avro, not %q", format)
	}
	in := dryrun.Input{Name: "standard input", Source: cmd.InOrStdin(), Format: config.Format(format)}
	switch {
	case len(args) == 0 && console.IsTerminal(in.Source):
		o.refuse("name an INPUT file, or - to type the records")
	case len(args) > 0 && args[0] == "":
		o.refuse("INPUT is empty")
	case len(args) > 0 && args[0] != "-":
		in.Name, in.Source = args[0], o.open(args[0])
	}
	return in
}

func (o *openFiles) close() {
	for _, file := range o.files {
		file.Close()
	}
}
