package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"partitioner/config"
	"partitioner/console"
	"partitioner/dryrun"
	"partitioner/ops"
	"partitioner/stream"
)

func runCommand() *cobra.Command {
	var flags configFlags
	var options stream.Options
	var backfill stream.Backfill
	cmd := &cobra.Command{
		Use:   "run -c FILE",
		Short: "Run the pipelines of a configuration",
		Long: `Run the pipelines of a configuration until SIGTERM, which commits and leaves the group.
Start more replicas with the same file to share the work.`,
		Example: `  partitioner run -c orders.yaml
  partitioner run -c orders.yaml --until-end
  partitioner run -c orders.yaml --group march --from 2026-03-01 --until 2026-04-01`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			given := cmd.Flags().Changed
			switch {
			case given("until") && !given("from"), given("group") != given("from"), given("group") && backfill.Group == "":
				return dryrun.UsageError("a backfill is --group G --from TIME [--until TIME]")
			case given("until") && !backfill.Until.After(backfill.From):
				return dryrun.UsageError("--until must be later than --from")
			case given("group"):
				options.Backfill = &backfill
			}
			file, err := flags.loadWhole(cmd)
			if err != nil {
				return err
			}
			options.Only = flags.pipeline
			return serve(cmd, stream.Run, file, options, options.UntilEnd || given("until"))
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&options.Node, "node", "", "this replica's `NAME` (default $PARTITIONER_NODE, or else the host name)")
	cmd.Flags().BoolVar(&options.UntilEnd, "until-end", false, "stop once everything that is in the sources now has an outcome")
	cmd.Flags().StringVar(&backfill.Group, "group", "", "backfill under this consumer `GROUP`, with its own state")
	cmd.Flags().Var((*timeFlag)(&backfill.From), "from", "where the backfill starts")
	cmd.Flags().Var((*timeFlag)(&backfill.Until), "until", "where the backfill stops")
	return cmd
}

func replayCommand() *cobra.Command {
	var flags configFlags
	cmd := &cobra.Command{
		Use:   "replay -c FILE",
		Short: "Run dead letters through the corrected pipeline, once each",
		Long: `Run the dead letters that exist now through the corrected pipeline, once each.
A record that is still bad gets a new dead letter. The source topic is never written.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := flags.loadWhole(cmd)
			if err != nil {
				return err
			}
			file.Listen = "" // the address belongs to the service, which may be running on this host
			return serve(cmd, stream.Replay, file, stream.Options{Only: flags.pipeline}, true)
		},
	}
	flags.register(cmd)
	return cmd
}

// serve runs the engine until a signal comes or, if the run is bounded, it has finished.
func serve(cmd *cobra.Command, engine func(context.Context, *config.File, stream.Options) error, file *config.File, options stream.Options, bounded bool) error {
	ctx, stop := untilSignal(cmd)
	defer stop()
	if options.Node = cmp.Or(options.Node, os.Getenv("PARTITIONER_NODE")); options.Node == "" {
		var err error
		if options.Node, err = os.Hostname(); err != nil {
			return fmt.Errorf("pass --node, since the host name is unknown: %w", err)
		}
	}
	showsProgress := bounded && console.IsTerminal(cmd.ErrOrStderr())
	if showsProgress || file.Listen != "" {
		options.Monitor = new(stream.Monitor)
	}
	if file.Listen != "" {
		stopServing, err := ops.Serve(file.Listen, ops.Replica{Node: options.Node, Version: buildVersion(), Reports: options.Monitor.Reports})
		if err != nil {
			return err
		}
		defer stopServing()
	}
	if showsProgress {
		defer console.ShowProgress(cmd.ErrOrStderr(), options.Monitor)()
	}
	err := engine(ctx, file, options)
	if problems, is := errors.AsType[config.Problems](err); is {
		return file.Conceal(problems)
	}
	if err == nil && bounded && ctx.Err() != nil {
		// A scheduler must not take an interrupted job for a finished one.
		return errors.New("stopped before the end; run the same command again to go on")
	}
	return err
}

func statusCommand() *cobra.Command {
	var flags configFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status -c FILE",
		Short: "Show the owner, lag and pending joins of each partition",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := flags.load(cmd)
			if err != nil {
				return err
			}
			statuses, err := stream.Status(cmd.Context(), file)
			if err != nil {
				return err
			}
			return console.WriteStatus(cmd.OutOrStdout(), statuses, asJSON)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each pipeline")
	return cmd
}
