name: review
steps:
  - {id: decided, uses: read, with: {dataset: reviews}}
  - {uses: read, with: {dataset: labelled}}
  - {uses: evaluate, with: {evaluators: spot.yaml, reviews: decided}}
  - {uses: dataset, with: {name: judged}}
