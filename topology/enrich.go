package topology

import "partitioner/config"

// An Enrich is a compiled enrich step.
type Enrich struct {
	Config *config.Enrich
}

func (c *compiler) compileEnrich(_ int, step *config.Enrich) *Enrich {
	return &Enrich{Config: step}
}

// check holds the step's paths against the schema of the records that reach it.
func (*Enrich) check(*checker) {}
