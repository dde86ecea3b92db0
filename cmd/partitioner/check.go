package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"partitioner/config"
	"partitioner/dryrun"
)

func checkCommand() *cobra.Command {
	var flags configFlags
	var online bool
	cmd := &cobra.Command{
		Use:   "check -c FILE",
		Short: "Report every problem in a configuration",
		Long: `Report every problem in a configuration, each with its line, column and fix.
The exit status is 2 if there is one that is more than a warning.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := flags.load(cmd)
			if err != nil {
				return err
			}
			if online {
				problems, err := dryrun.CheckOnline(cmd.Context(), file)
				if err != nil {
					return err
				}
				if err := report(cmd, problems); err != nil {
					return err
				}
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", flags.path)
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&online, "online", false, "also check topics, permissions, and each path against the registered schema")
	return cmd
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of configuration files, for editors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(config.JSONSchema())
			return err
		},
	}
}
