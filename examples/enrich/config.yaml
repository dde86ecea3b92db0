# yaml-language-server: $schema=../../config/partitioner.schema.json
# Asks a risk service about each customer, and routes the order by the answer.
# The third request gets no answer, and times out.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}

pipelines:
  - name: enrich
    from:
      topic: orders
      format: json
    steps:
      - enrich:
          name: risk
          request:
            topic: risk.requests
            fields:
              customer_id: /customer/id
          response:
            topic: risk.responses
          join: insert
          at: /customer
          timeout: 5m
    to:
      - when: /customer/risk[. >= 80]
        topic: orders.review
      - topic: orders.approved
