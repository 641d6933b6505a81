- id: canontra-diff
  name: canontra diff
  description: Stop a commit that breaks the API
  language: python
  entry: canontra diff --staged
  args: [--fail-on, breaking]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

# The tests need the project's own environment, so this takes Canontra from the PATH.
- id: canontra-test
  name: canontra test
  description: Run the tests that have not passed before
  language: system
  entry: canontra test
  pass_filenames: false
  always_run: true
  stages: [pre-push]
