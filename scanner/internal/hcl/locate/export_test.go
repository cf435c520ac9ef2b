package locate

// StepCount returns the number of steps that the last call of Locate took.
func (b *Block) StepCount() int { return b.locator.tracers[0].stepCount }
