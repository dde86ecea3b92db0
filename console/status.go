package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"partitioner/stream"
)

// WriteStatus prints a table, or a line of JSON, for each pipeline.
func WriteStatus(out io.Writer, statuses []stream.GroupStatus, asJSON bool) error {
	for i, status := range statuses {
		if asJSON {
			if err := json.NewEncoder(out).Encode(status); err != nil {
				return err
			}
			continue
		}
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		if i > 0 {
			fmt.Fprintln(table)
		}
		replicas := cmp.Or(strings.Join(status.Nodes, ", "), "none")
		if status.Rebalancing {
			replicas = "rebalancing"
		}
		fmt.Fprintf(table, "pipeline %s, group %s, replicas: %s\n", status.Pipeline, status.Group, replicas)
		fmt.Fprintln(table, "TOPIC\tPARTITION\tOFFSET\tLAG\tPENDING JOINS\tOWNER")
		for _, p := range status.Partitions {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\n", p.Topic, p.Partition, p.Offset, p.Lag, p.PendingJoins, cmp.Or(p.Owner, "unowned: "+p.Waiting))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
