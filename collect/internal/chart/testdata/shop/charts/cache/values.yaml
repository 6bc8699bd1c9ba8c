exported: {port: 6379}
