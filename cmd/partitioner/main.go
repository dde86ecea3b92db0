// Command partitioner routes, reshapes and enriches Kafka records, exactly once.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"partitioner/config"
	"partitioner/console"
	"partitioner/dryrun"
)

// version is set for a release with -ldflags "-X main.version=...".
var version string

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs a command line, and returns its exit status.
func execute(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var logging logFlags
	parsed := false
	root := &cobra.Command{
		Use:   "partitioner",
		Short: "Routes, reshapes and enriches Kafka records, exactly once",
		Long: `partitioner routes, reshapes and enriches Kafka records, exactly once.

Start with "partitioner demo", which needs no servers.

Exit status: 0 fine, 1 failed, 2 wrong usage, configuration or expression.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), logging.install(console.KeepClear(stderr)))
			parsed = err == nil
			return err
		},
	}
	logging.register(root)
	root.AddCommand(demoCommand(), runCommand(), checkCommand(), tryCommand(), pathCommand(), statusCommand(), replayCommand(), schemaCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addBuiltIns(root)

	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if problems, is := errors.AsType[config.Problems](err); is {
		fmt.Fprintln(stderr, problems)
		return exitUsage
	}
	fmt.Fprintln(stderr, "partitioner:", err)
	if !parsed {
		fmt.Fprintf(stderr, "See \"%s --help\".\n", cmd.CommandPath())
	}
	if _, is := errors.AsType[dryrun.UsageError](err); is || !parsed {
		return exitUsage
	}
	return exitFailed
}

// addBuiltIns adds cobra's help and completion, which left alone answer an unknown name with exit status 0.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

type logFlags struct{ level, format string }

func (f *logFlags) register(root *cobra.Command) {
	root.PersistentFlags().StringVar(&f.level, "log-level", "info", "debug, info, warn or error")
	root.PersistentFlags().StringVar(&f.format, "log-format", "text", "text or json")
	completeWith(root, "log-level", "debug", "info", "warn", "error")
	completeWith(root, "log-format", "text", "json")
}

func (f *logFlags) install(out io.Writer) error {
	var level slog.Level
	if level.UnmarshalText([]byte(f.level)) != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", f.level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(out, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(out, options)))
	default:
		return fmt.Errorf("--log-format is text or json, not %q", f.format)
	}
	return nil
}

// untilSignal returns a context that ends at the first SIGTERM or interrupt. A second one ends the process.
func untilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
