pipelines:
  - name: orders-by-day
    from:
      topic: orders
    steps:
      - remove:
          - /customer/ssn
      - partition:
          day: format(/created_at, 'yyyy-MM-dd')
          state: /customer/state
    to:
      topic: orders.${day}
      key: ${state}

  - name: risky-orders
    from:
      topic: orders
    steps:
      - keep:
          - /id
          - /customer/id
          - /total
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
      - filter: /customer/risk[. >= 80]
    to:
      topic: review
      format: json
