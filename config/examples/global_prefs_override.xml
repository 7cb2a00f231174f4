<!-- Preferences for this host, in place of the account's. This file goes in the data directory. -->
<global_preferences>
  <!-- No GPU tasks until there has been no input for five minutes. -->
  <run_gpu_if_user_active>0</run_gpu_if_user_active>
  <idle_time_to_run>5</idle_time_to_run>

  <!-- Half the CPUs while the computer is in use, and all of them otherwise. -->
  <max_ncpus_pct>50</max_ncpus_pct>
  <niu_max_ncpus_pct>100</niu_max_ncpus_pct>

  <!-- Compute from 18:00 to 07:30, and all day on Sundays. -->
  <start_hour>18</start_hour>
  <end_hour>7.5</end_hour>
  <day_prefs>
    <day_of_week>0</day_of_week>
    <start_hour>0</start_hour>
    <end_hour>24</end_hour>
  </day_prefs>

  <disk_max_used_gb>50</disk_max_used_gb>
</global_preferences>
