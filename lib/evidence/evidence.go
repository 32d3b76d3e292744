// Package evidence finds out what would show a change in the source of a plan.
package evidence
