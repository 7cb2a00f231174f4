<!-- How one project's apps share the host. This file goes in the project's folder, under projects/. -->
<app_config>
  <project_max_concurrent>6</project_max_concurrent>

  <app>
    <!-- The app's short name, in the project's own case. -->
    <name>sieve</name>
    <gpu_versions>
      <!-- Two tasks on each card. -->
      <gpu_usage>0.5</gpu_usage>
      <cpu_usage>1</cpu_usage>
    </gpu_versions>
  </app>

  <!-- The number of CPUs is only booked. The app learns of it through its arguments. -->
  <app_version>
    <app_name>search</app_name>
    <plan_class>mt</plan_class>
    <avg_ncpus>4</avg_ncpus>
    <cmdline>--nthreads 4</cmdline>
  </app_version>
</app_config>
