# Authorisation: the account tree, its members and their shares.

# With the user `root`, the top level has 5 shares. So testfac1 has 3/5 of 1/61.
root: {Users: [root]}
services: {Fairshare: 1}
faculty: {Fairshare: 3}
departments: {Parent: faculty, Fairshare: 60}

testfac1:
  Parent: faculty
  Fairshare: 1
  Qos: [testfac1]
  DefaultQos: testfac1
  Coordinators: [testfac1]
  Users:
    testfac1: 2
    testuser1: {Fairshare: 3, GrpTRESMins: cpu=6000000}
    testuser2: {Fairshare: 5, GrpCPUs: 64}
    testuser3: 0
    testuser4: 1
