runs:
  using: composite
  steps:
    - shell: bash
      run: echo "own_action=ran" >> /tmp/seen
