package topology

import (
	"partitioner/config"
	"partitioner/record"
)

type query struct{}
type sqlScratch struct{}

func (c *compiler) query(source config.Text) *query {
	c.problems.Errorf(source.Pos, "", "join: sql is not built yet")
	return nil
}

func (s *station) joinBySQL(record.Value, *record.Schema, string) error { return nil }
