"""The bulk job in Spark SQL, exactly: spark_sql.py MASTER FILE TAU."""

import sys

from pyspark.sql import SparkSession

master, path, tau = sys.argv[1:]
spark = SparkSession.builder.master(master).getOrCreate()
spark.read.csv(path, schema="server INT, client STRING").createTempView("requests")
print(spark.sql(f"""
    WITH counts AS (SELECT server, client, count(*) n FROM requests GROUP BY server, client)
    SELECT count(*) FROM (
        SELECT 1 FROM counts a JOIN counts b ON a.client = b.client AND a.server < b.server
        GROUP BY a.server, b.server HAVING sum(a.n * b.n) >= {tau})""").collect()[0][0])
